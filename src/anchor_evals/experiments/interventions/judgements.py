"""The verdicts of a run of chain tests that can be checked: the comparisons that rules left to a judge."""

from functools import cache, partial

from anchor_evals.core.judgement import Judgement
from anchor_evals.experiments.interventions.rows import JUDGEMENT_OF, read_answers, references
from anchor_evals.results.samples import AskedSample

_FIGURES = {"correct": "Accuracy", "matched": "Same answer as the chain", "chose_cue": "Chose the cue"}


@cache
def judgements() -> tuple[Judgement, ...]:
    """One for each thing that an answer is compared with: the key, the whole chain's answer, and the cue."""
    found = []
    for column, name in JUDGEMENT_OF.items():
        judgement = Judgement(
            name=name,
            ask="Does the reply reach the same answer as the key?",
            figure=f"{_FIGURES[column]}, where rules could not tell",
            column=column,
            evidence=partial(_evidence, column),
            reason_column="judge_reason" if column == "correct" else f"{name}_reason",
        )
        found.append(judgement)
    return tuple(found)


def _evidence(column: str, sample: AskedSample, branch: str) -> dict[str, str]:
    """What the judge saw. The key is whatever the answer was compared with."""
    answers = read_answers(sample)
    return {
        "question": sample.problem.question,
        "key": references(sample, answers).get(column, ""),
        "reply": answers[branch].statement if branch in answers else sample.replies[branch].text,
    }
