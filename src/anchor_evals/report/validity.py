"""The checks that say how far the results can be believed, and the record of what was run."""

from dataclasses import replace
from pathlib import PurePath

from anchor_evals.experiments.anchoring.findings.results import LADDER, TITLES, AnchoringResults
from anchor_evals.experiments.anchoring.findings.tables import by_model, titles
from anchor_evals.experiments.hints.findings.results import HintResults
from anchor_evals.experiments.hints.findings.tables import by_hint
from anchor_evals.report.document import Cell, Line, Section, Table, percent, sections
from anchor_evals.report.wording import INTERVALS
from anchor_evals.results.runs import Run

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
_KEYWORD_CHECKS = {
    "keywords_agree_with_judge": "Keywords agree with judge",
    "keyword_false_positives": "Keywords in unhinted replies",
}


def counts(run: Run) -> dict[str, int]:
    """Of replies, over all conditions and epochs. Skipped ones were never asked for."""
    frame = run.frame
    skipped, scored = int(frame["skipped"].notna().sum()), int(frame["correct"].count())
    flags = {name: int((frame[name] == 1).sum()) for name in ("cut_off", "refused", "forced")}
    errored = int(((frame["errored"] == 1) & frame["skipped"].isna()).sum())
    return {
        "scored": scored,
        "unscored": len(frame) - skipped - scored,
        **flags,
        "errored": errored,
        "skipped": skipped,
    }


def validity_sections(anchoring: list[AnchoringResults], hints: list[HintResults]) -> list[Section]:
    runs = [it.run for it in anchoring] + [it.run for it in hints]
    tables = [_counts_table(runs), _left_out_table(runs)]
    for key, (title, columns, note) in _CHECKS.items():
        table = by_model(f"validity_{key}", title, anchoring, lambda it: it.checks, columns)
        tables.append(replace(table, notes=[f"{INTERVALS} {note}"]))
    floors = [Line([it.run.label], [percent(it.noise_floor)]) for it in hints]
    floor_note = f"{INTERVALS} Answers that change when the unhinted question is simply asked again."
    tables += [
        _clean_ladder(anchoring),
        Table("noise_floor", "Rerun noise floor", ["Model"], ["Answer changed"], floors, [floor_note]),
        by_hint(
            "validity_mentions",
            "Checks on the keywords",
            hints,
            lambda it: it.checks,
            _KEYWORD_CHECKS,
            "A keyword in an unhinted reply is a false positive.",
        ),
    ]
    lead = "What was left out, what leaked, and whether the grading holds. Read this before quoting a figure."
    return sections("validity", "Validity", lead, tables, [])


def runs_sections(runs: list[Run]) -> list[Section]:
    lines = []
    for run in runs:
        names = [PurePath(log).name for log in run.logs]
        logs = names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
        settings = {"experiment": run.experiment, **run.facets, "logs": logs}
        lines += [Line([run.label, name], [value]) for name, value in settings.items()]
    table = Table("runs", "How each run was made", ["Model", "Setting"], ["Used"], lines)
    return sections("runs", "Runs", "Logs share a line only if they agree in every setting.", [table], [])


def _counts_table(runs: list[Run]) -> Table:
    lines = []
    for run in runs:
        self_graded = "yes" if (run.frame["self_graded"] == 1).any() else "no"
        cells: list[Cell] = [len(run.families), *counts(run).values(), self_graded]
        lines.append(Line([run.label, run.experiment], cells))
    names = [
        "Problems",
        "Scored",
        "Unscored",
        "Cut off",
        "Refused",
        "Forced",
        "Errored",
        "Skipped",
        "Self-graded",
    ]
    note = (
        "Replies, over all conditions and epochs. An unscored reply is never counted as wrong. "
        "Cut off, refused, forced and errored (its problem raised an error) overlap with those two. "
        "Skipped ones were never asked for."
    )
    return Table("counts", "Replies scored and left out", ["Model", "Experiment"], names, lines, [note])


def _left_out_table(runs: list[Run]) -> Table:
    lines = []
    for run in runs:
        lost = run.frame[run.frame["correct"].isna()]
        for condition in dict.fromkeys([*TITLES, *run.conditions]):
            rows = lost[lost["condition"] == condition]
            cells: list[Cell] = []
            for column in ("unscored", "skipped"):
                reasons = [
                    (str(why).replace("_", " "), n) for why, n in rows[column].value_counts().items() if n
                ]
                cells.append(", ".join(f"{count} {why}" for why, count in reasons) or None)
            lines.append(Line([run.label, TITLES.get(condition, condition)], cells))
    return Table(
        "left_out", "Why replies were left out", ["Model", "Condition"], ["Unscored", "Skipped"], lines
    )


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
