"""Each verdict of some logs, under a code that names it in a sheet."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from anchor_evals.asking.requests import digest
from anchor_evals.results.experiment import Judgement, find_experiment
from anchor_evals.results.labels import LabelRecord
from anchor_evals.results.verdict_columns import EARLIER, REPLY_HASH, JudgeColumns, LabelColumns


@dataclass(frozen=True)
class Item:
    """One question about one reply, with the deciding judge's verdict and without the text."""

    judgement: Judgement
    log: str
    task_id: str
    id: str
    epoch: int
    branch: str
    reply_hash: str
    group: tuple[str, ...]
    assessment: str
    """The id of the assessment that holds the verdict. Empty where no judge was asked."""
    verdict: bool | None
    is_disputed: bool = False
    label: bool | None = None
    record: LabelRecord = field(default_factory=LabelRecord)
    """Its earlier verdicts and draws."""

    @property
    def is_judged(self) -> bool:
        """Whether a label would check a judge, and not stand in for one."""
        return self.verdict is not None

    @property
    def code(self) -> str:
        """Its name in a sheet: the reply and the question, then the verdicts among which it was drawn."""
        reply = reply_code(self.task_id, self.reply_hash, self.judgement.name)
        return f"{reply}-{assessment_code(self.assessment)}"


def reply_code(task_id: str, reply_hash: str, judgement: str) -> str:
    """Name one question about one reply. No regrade changes the name."""
    return digest(task_id, reply_hash, judgement)[:16]


def assessment_code(assessment_id: str) -> str:
    """Name an assessment briefly."""
    return digest(assessment_id)[:6]


def items_of(rows: Iterable[Mapping[str, Any]]) -> Iterator[Item]:
    """Give the items of rows that have their internal columns. A judge's failure gives none."""
    for row in rows:
        for judgement in find_experiment(row["experiment"]).judgements:
            if JudgeColumns.of(judgement).verdict in row or judgement.open_to_labels(row):
                yield _item(row, judgement)


def _item(row: Mapping[str, Any], judgement: Judgement) -> Item:
    newest, earlier = JudgeColumns.of(judgement), JudgeColumns.of(judgement, EARLIER)
    labels = LabelColumns.of(judgement)
    return Item(
        judgement=judgement,
        log=row["log"],
        task_id=row["task_id"],
        id=row["id"],
        epoch=row["epoch"],
        branch=row["branch"],
        reply_hash=row[REPLY_HASH],
        group=tuple(row[column] or "none" for column in judgement.groups),
        assessment=row.get(newest.assessment, ""),
        verdict=row.get(newest.verdict),
        is_disputed={row.get(newest.verdict), row.get(earlier.verdict)} == {True, False},
        label=row.get(labels.label),
        record=LabelRecord(
            drawn_under=json.loads(row.get(labels.drawn_under, "[]")),
            verdicts=json.loads(row.get(labels.verdicts, "{}")),
        ),
    )
