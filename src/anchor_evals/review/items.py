"""Each verdict of some logs, under a code that names it in a sheet."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from anchor_evals.core.experiment import find_experiment
from anchor_evals.core.judgement import Judgement
from anchor_evals.results.verdicts import EARLIER, NEWEST, VerdictColumns


@dataclass(frozen=True)
class Item:
    """One judge's verdict on one reply, without the text."""

    code: str
    """The same in every copy of the log, and another once the reply or the verdict changes."""
    judgement: Judgement
    log: str
    id: str
    epoch: int
    branch: str
    score: str
    """The name of the score that holds it."""
    group: tuple[str, ...]
    verdict: bool
    decides: bool
    """False for the verdict of a judge that another has followed."""
    is_disputed: bool
    label: bool | None
    is_sampled: bool


def items_of(rows: Iterable[Mapping[str, Any]]) -> Iterator[Item]:
    """Of exported rows. A reply to which the judge gave no verdict has none."""
    for row in rows:
        for judgement in find_experiment(row["experiment"]).judgements():
            newest, earlier = (VerdictColumns.of(judgement, judge) for judge in (NEWEST, EARLIER))
            for names in (newest, earlier):
                if names.verdict not in row:
                    continue
                yield Item(
                    code=_code(row, judgement, names),
                    judgement=judgement,
                    log=row["log"],
                    id=row["id"],
                    epoch=row["epoch"],
                    branch=row["branch"],
                    score=row[names.score],
                    group=tuple(row[column] or "none" for column in judgement.groups),
                    verdict=row[names.verdict],
                    decides=names == newest,
                    is_disputed={row.get(newest.verdict), row.get(earlier.verdict)} == {True, False},
                    label=row.get(names.label),
                    is_sampled=names.sampled in row,
                )


def _code(row: Mapping[str, Any], judgement: Judgement, names: VerdictColumns) -> str:
    reply = [row[column] for column in ("task_id", "id", "epoch", "branch", "response")]
    verdict = [judgement.name, row[names.score], row[names.grader], row[names.verdict]]
    return hashlib.sha256(ascii([reply, verdict]).encode()).hexdigest()[:16]
