"""A sample's verdicts and labels together: which judge decides, and what stands for each reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from inspect_ai.scorer import Score

from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.labels import LabelRecord, LabelRecords, add_record, merged_records
from anchor_evals.results.row import RULES
from anchor_evals.results.score_edits import read_score


@dataclass(frozen=True)
class SampleVerdicts:
    """All that judges and people have said of one sample's replies."""

    assessments: dict[str, Assessment]
    """By the name of the score, oldest first."""
    records: LabelRecords

    @classmethod
    def of(cls, scores: Mapping[str, Score], labels: LabelRecords | None = None) -> Self:
        """Read a sample's scores. `labels` are those that are kept outside them."""
        assessments, sources = {}, [labels or {}]
        for name, score in scores.items():
            if found := read_score(name, score):
                assessments[name] = found[0]
                sources += [found[1], _verdict_records(found[0])]
        return cls(assessments, merged_records(sources))

    def judged_in(self, judgement: str) -> list[str]:
        """Name the scores that give this judgement, the deciding one first.

        The newest judge decides. Rules do so only where no judge was asked, and never fill its gaps.
        """
        names = [name for name, found in self.assessments.items() if judgement in found.verdicts]
        by_judges = [name for name in names if self.assessments[name].judge_of(judgement) != RULES]
        return by_judges[::-1] or names[-1:]

    def deciding(self, judgement: str) -> Assessment | None:
        """Give the assessment that decides this judgement."""
        names = self.judged_in(judgement)
        return self.assessments[names[0]] if names else None

    def record(self, judgement: str, branch: str) -> LabelRecord:
        """Give what is kept beside a reply. It is empty where nothing is."""
        return self.records.get(branch, {}).get(judgement) or LabelRecord()

    def is_labelled(self, judgement: str, branch: str) -> bool:
        """Say whether a person has answered this question of this reply."""
        return self.record(judgement, branch).label is not None

    def own(self, judgement: str, branch: str) -> Verdict | None:
        """Give the deciding judge's verdict, whatever any label says. None where it was not asked."""
        assessment = self.deciding(judgement)
        return assessment.verdicts[judgement].get(branch) if assessment else None

    def standing(self, judgement: str, branch: str) -> Verdict | None:
        """Give that verdict with any label in place of its answer. None where there is neither."""
        verdict, label = self.own(judgement, branch), self.record(judgement, branch).label
        if label is None:
            return verdict
        failure = "excluded" if label.answer is None else None
        return (verdict or Verdict()).model_copy(update={"answer": label.answer, "failure": failure})

    def answer(self, judgement: str, branch: str) -> bool | None:
        """Give the answer that stands, if there is one."""
        verdict = self.standing(judgement, branch)
        return verdict.answer if verdict else None

    def with_labels(self, score_name: str) -> Assessment | None:
        """Give a score's assessment with all the sample's labels in it, to make that score again."""
        if score_name not in self.assessments:
            return None
        return self.assessments[score_name].model_copy(update={"inherited": self.records})


def _verdict_records(assessment: Assessment) -> LabelRecords:
    records: LabelRecords = {}
    for judgement, verdicts in assessment.verdicts.items():
        for branch, verdict in verdicts.items():
            if verdict.answer is not None:
                record = LabelRecord(verdicts={assessment.id: verdict.answer})
                add_record(records, branch, judgement, record)
    return records
