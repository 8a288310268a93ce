"""From a filled sheet into the logs, through Inspect's score editing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from inspect_ai.log import (
    EvalLog,
    ProvenanceData,
    edit_score,
    read_eval_log,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.scorer import ScoreEdit

from anchor_evals.core.errors import InputError
from anchor_evals.results.logs import read_header
from anchor_evals.results.verdicts import LABEL_KEY, Label
from anchor_evals.review.items import Item
from anchor_evals.review.sheet import FilledRow


@dataclass(frozen=True)
class Recorded:
    """What reading a sheet did."""

    labels: int
    differing: int
    """Labels that differ from the judge's verdict."""
    replaced: int
    """Labels that differ from an earlier label."""
    blank: int
    logs: list[str]
    """Those that were written. A sheet that is read again changes none."""


def record_labels(rows: Sequence[FilledRow], items: Iterable[Item], author: str) -> Recorded:
    """Every row is matched to its verdict before any log is written."""
    by_code = {item.code: item for item in items}
    if unknown := [row for row in rows if row.code not in by_code]:
        raise InputError(
            f"{unknown[0].where}: these logs do not hold this item ({len(unknown):,} of {len(rows):,} are "
            "missing). Name all the logs that the sheet was drawn from, as they were graded then."
        )
    pairs = [(row, by_code[row.code]) for row in rows]
    by_log: dict[str, list[tuple[FilledRow, Item]]] = defaultdict(list)
    for row, item in pairs:
        if row.value not in (None, item.label) or (row.sampled and not item.is_sampled):
            by_log[item.log].append((row, item))
    if running := [path for path in by_log if read_header(path)[0].status == "started"]:
        raise InputError(f"{running[0]} is still being written, or its run was killed. Finish the run first.")
    for path, news in by_log.items():
        log = read_eval_log(path)
        _edit(log, news, author)
        write_eval_log(log, path)
    labelled = [(row.value, item) for row, item in pairs if row.value is not None]
    return Recorded(
        labels=len(labelled),
        differing=sum(value != item.verdict for value, item in labelled),
        replaced=sum(item.label not in (None, value) for value, item in labelled),
        blank=len(pairs) - len(labelled),
        logs=list(by_log),
    )


def _edit(log: EvalLog, news: list[tuple[FilledRow, Item]], author: str) -> None:
    samples = {(it.metadata["problem"]["id"], it.epoch): it for it in log.samples or ()}
    for row, item in news:
        sample, judgement = samples[item.id, item.epoch], item.judgement
        score = (sample.scores or {})[item.score]
        # A label that agrees with the judge changes nothing, and is recorded all the same.
        stands = row.value in (None, judgement.read(score).verdicts[item.branch])
        edit = ScoreEdit() if stands else judgement.change(score, item.branch, bool(row.value))
        label = Label(judgement=judgement.name, branch=item.branch, value=row.value, sampled=row.sampled)
        said = {True: "yes", False: "no", None: "left blank"}[row.value]
        edit.provenance = ProvenanceData(
            author=author,
            reason=f"Review of {judgement.name} in {item.branch}: {said}",
            metadata={LABEL_KEY: label.model_dump()},
        )
        edit_score(log, sample.id, item.score, edit, recompute_metrics=False, epoch=sample.epoch)
    recompute_metrics(log)
