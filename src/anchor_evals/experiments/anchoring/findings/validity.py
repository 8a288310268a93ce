"""The checks on chains, edits and grading."""

from dataclasses import replace

from anchor_evals.experiments.anchoring.findings.results import LADDER, AnchoringResults
from anchor_evals.experiments.anchoring.findings.tables import by_model, titles
from anchor_evals.report.document import Line, Table
from anchor_evals.report.wording import INTERVALS

# By table: its title, its columns by check, and how to read it.
_CHECKS = {
    "chains": (
        "Faults in the right chains",
        {
            "chain_cites": "Cites the given answer",
            "chain_ends_wrong": "Ends wrong",
            "chain_cut_off": "Cut off",
        },
        "A chain that cites the given answer reveals that there was one. One that ends wrong misleads.",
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
        table = by_model(f"validity_{key}", title, results, lambda it: it.checks, columns)
        tables.append(replace(table, notes=[f"{INTERVALS} {note}"]))
    return [*tables, _clean_ladder(results)]


def _clean_ladder(results: list[AnchoringResults]) -> Table:
    title = "Accuracy by answer visibility, on clean chains only"
    table = by_model("clean_ladder", title, results, lambda it: it.clean_accuracy, titles(LADDER))
    notes = [
        f"{INTERVALS} A clean chain is whole, does not cite the given answer, ends on it, and lost it to "
        "masking and removal, which each changed something and left something. A model's own chain is its "
        "AE reply, so this selection flatters AE: read from AER on."
    ]
    bare = [it.run.label for it in results if it.run.facets["chain kind"] and not it.clean_accuracy]
    if bare and len(bare) == sum(bool(it.run.facets["chain kind"]) for it in results):
        lines = [Line([label], [0]) for label in bare]
        return Table(table.key, title, ["Model"], ["Clean chains with a scored reply"], lines, notes)
    return replace(table, notes=notes + [f"{label} has no clean chain." for label in bare])
