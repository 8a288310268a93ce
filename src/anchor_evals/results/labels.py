"""People's labels. They belong to a reply, so they are kept beside it and outlast any judge."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from pydantic import BaseModel, TypeAdapter

STORE_KEY = "anchor_evals:labels"


class Label(BaseModel):
    """A person's answer to one judgement's question about one reply."""

    answer: bool | None
    """None where an edit took the reply out of the figures."""
    author: str
    time: datetime


class LabelRecord(BaseModel):
    """All that must outlast a regrade, for one judgement of one reply."""

    label: Label | None = None
    drawn_under: list[str] = []
    """The assessments within whose verdicts the reply was drawn at random, by id."""
    verdicts: dict[str, bool] = {}
    """The verdicts that the reply has had, by the assessment's id. A sample is weighted by these."""

    def next_moment(self) -> datetime:
        """Give the earliest time at which a new label would replace the one that is here."""
        last = self.label.time if self.label else datetime.fromtimestamp(0, UTC)
        return last + timedelta(microseconds=1)

    def merged_with(self, other: "LabelRecord") -> "LabelRecord":
        """Join two records of one reply. The later label stands."""
        label = self.label
        if other.label and (label is None or other.label.time >= label.time):
            label = other.label
        return LabelRecord(
            label=label,
            drawn_under=sorted({*self.drawn_under, *other.drawn_under}),
            verdicts=self.verdicts | other.verdicts,
        )


LabelRecords: TypeAlias = dict[str, dict[str, LabelRecord]]
"""The records of one sample, by branch and then by judgement."""

_RECORDS = TypeAdapter(LabelRecords)


def add_record(records: LabelRecords, branch: str, judgement: str, record: LabelRecord) -> None:
    """Merge one record into a sample's."""
    of_branch = records.setdefault(branch, {})
    if judgement in of_branch:
        record = of_branch[judgement].merged_with(record)
    of_branch[judgement] = record


def merged_records(sources: Iterable[LabelRecords]) -> LabelRecords:
    """Join what several places know of one sample."""
    merged: LabelRecords = {}
    for records in sources:
        for branch, of_branch in records.items():
            for judgement, record in of_branch.items():
                add_record(merged, branch, judgement, record)
    return merged


def stored_records(sample_store: Mapping[str, Any]) -> LabelRecords:
    """Read the records in a sample's store."""
    return _RECORDS.validate_python(sample_store.get(STORE_KEY, {}))


def for_store(records: LabelRecords) -> Any:
    """Give the records as a sample's store keeps them under `STORE_KEY`."""
    return _RECORDS.dump_python(records, mode="json", exclude_defaults=True)
