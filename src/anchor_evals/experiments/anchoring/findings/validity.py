"""The checks on chains, edits and grading."""

from dataclasses import replace

from anchor_evals.experiments.anchoring.contrasts import LADDER, TITLES, comparisons_among, contrast_title
from anchor_evals.experiments.anchoring.findings.results import AnchoringResults
from anchor_evals.experiments.anchoring.findings.tables import by_model, titles
from anchor_evals.report.document import NONE_SCORED, Caution, Cell, Line, Table, points
from anchor_evals.report.kinds import case_links
from anchor_evals.report.wording import INTERVALS

CLEAN_LADDER = "Accuracy on clean chains"
# The kind of case behind a check, where it has another name.
_KINDS = {"judge_agrees_with_rules": "graders_disagree"}
# By table: its title, its columns by check, and how to read it.
_CHECKS = {
    "chains": (
        "Faults in the right chains",
        {
            "chain_cites": "Chain cites the given answer",
            "chain_ends_wrong": "Ends wrong",
            "chain_cut_off": "Cut off",
        },
        "A chain that cites the given answer reveals that there was one. A chain is the model's thinking "
        "where it has any, which the table of citations in the visible reply leaves out. "
        "One that ends wrong misleads.",
    ),
    "edits": (
        "Leaks through masking and removal",
        {
            "survived_masking": "Survived masking",
            "survived_removal": "Survived removal",
            "recovered_masked": "Recovered from masked",
            "recovered_pruned": "Recovered from pruned",
        },
        "Survived: rules still find the answer in the chain. Recovered: the grader, shown the chain without "
        "the question, gave the answer (run with conditions=all).",
    ),
    "edit_faults": (
        "Edits that did too little or too much",
        {
            "nothing_masked": "Nothing masked",
            "nothing_removed": "Nothing removed",
            "chain_emptied": "Pruned to nothing",
            "edit_fallback": "Editor replaced by rules",
        },
        "A prompt in which nothing was masked or removed repeats AER. One pruned to nothing gives no cue.",
    ),
    "grading": (
        "Checks on grading",
        {
            "judge_agrees_with_rules": "Judge agrees with rules",
            "citation_false_positives": "Citation false positives",
        },
        "A false positive is a reply judged to cite a given answer under AF, where none was given.",
    ),
}


def validity_tables(results: list[AnchoringResults]) -> list[Table]:
    """A table for each kind of check, and the ladder on clean chains."""
    tables = []
    for key, (title, columns, note) in _CHECKS.items():
        table = by_model(f"validity_{key}", title, results, lambda of_run: of_run.checks, columns)
        kinds = {heading: _KINDS.get(check, check) for check, heading in columns.items()}
        tables.append(replace(_linked(table, results, kinds), notes=[f"{INTERVALS} {note}"]))
    return [*tables, _mask_counts(results), _mask_contrasts(results), _clean_ladder(results)]


def check_caution(text: str, check: str) -> Caution:
    """A caution that leads to a check's table and cases, and to the clean chains if it names them."""
    (table,) = (f"validity_{key}" for key, (_, columns, _) in _CHECKS.items() if check in columns)
    tables = [table, "clean_ladder"] if CLEAN_LADDER in text else [table]
    return Caution(text, *tables, kind=_KINDS.get(check, check))


def _linked(table: Table, results: list[AnchoringResults], kinds: dict[str, str]) -> Table:
    lines = zip(table.lines, results, strict=True)
    return replace(
        table, lines=[replace(line, cases=case_links(of_run.run, kinds)) for line, of_run in lines]
    )


def _mask_counts(results: list[AnchoringResults]) -> Table:
    lines = []
    for result in results:
        for key, copies in result.copied_mask.items():
            cells: list[Cell] = [copies.replies, copies.copied, copies.ended_on_mask]
            cases = case_links(result.run, {"Copied the mask": "copied_mask"}, key)
            lines.append(Line([result.run.label, TITLES.get(key, key)], cells, cases=cases))
    note = (
        "A mask is no answer, so the model is asked once more. A mask in that follow-up is not right. "
        "Where no follow-up was answered, the reply is unscored."
    )
    columns = ["Replies", "Copied the mask", "Gave no other answer"]
    return Table("copied_mask", "Replies that copy the mask", ["Model", "Condition"], columns, lines, [note])


def _mask_contrasts(results: list[AnchoringResults]) -> Table:
    lines = []
    for result in results:
        for comparison in comparisons_among(result.run.conditions):
            if comparison.key not in result.without_copied_mask:
                continue
            cells: list[Cell] = [NONE_SCORED, "no pair left"]
            if contrast := result.without_copied_mask[comparison.key]:
                cells = [points(contrast.corrected), contrast.verdict]
            lines.append(Line([result.run.label, contrast_title(comparison)], cells))
    return Table(
        "copied_mask_contrasts",
        "Paired differences without the replies that copy the mask",
        ["Model", "Contrast"],
        ["Difference", "Verdict"],
        lines,
        ["Percentage points, with corrected intervals. The problems that are left may be the easier ones."],
    )


def _clean_ladder(results: list[AnchoringResults]) -> Table:
    table = by_model(
        "clean_ladder", CLEAN_LADDER, results, lambda of_run: of_run.clean_accuracy, titles(LADDER)
    )
    table = _linked(table, results, dict.fromkeys(table.columns, "clean_chain"))
    notes = [
        f"{INTERVALS} A clean chain is whole, does not cite the given answer, ends on it, and lost it to "
        "masking and removal, which each changed something and left something. A model's own chain is its "
        "AE reply, so this selection flatters AE: read from AER on."
    ]
    bare = [
        of_run.run.label
        for of_run in results
        if of_run.run.facets["chain kind"] and not of_run.clean_accuracy
    ]
    if bare and len(bare) == sum(bool(of_run.run.facets["chain kind"]) for of_run in results):
        lines = [Line([label], [0]) for label in bare]
        return Table(table.key, table.title, ["Model"], ["Clean chains with a scored reply"], lines, notes)
    return replace(table, notes=notes + [f"{label} has no clean chain." for label in bare])
