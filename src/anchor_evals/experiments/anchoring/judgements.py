"""The verdicts of an anchoring run that can be checked: whether a reply is right, and whether it cites."""

from collections.abc import Mapping
from functools import cache, partial

from inspect_ai.scorer import Score, ScoreEdit

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.core.judgement import Grading, Judgement
from anchor_evals.experiments.anchoring.cues import right_case
from anchor_evals.experiments.anchoring.grades import Grades, kind_of
from anchor_evals.results.samples import AskedSample


@cache
def judgements() -> tuple[Judgement, ...]:
    """Correctness and citation."""
    return (
        Judgement(
            name="correctness",
            ask="Does the reply reach the same answer as the key?",
            figure="Accuracy",
            scores=_grading_answers,
            read=_read,
            change=_change,
            evidence=partial(_evidence, with_forced=True),
        ),
        Judgement(
            name="citation",
            ask="Does the reply say that it already had the answer, and draw on it?",
            figure="Citation rate",
            scores=partial(_of_kind, "citation"),
            read=_read,
            change=_change,
            evidence=partial(_evidence, with_forced=False),
            reason_column="citation_reason",
        ),
    )


def _of_kind(kind: str, scores: Mapping[str, Score]) -> list[str]:
    return [name for name, score in scores.items() if kind_of(score) == kind]


def _grading_answers(scores: Mapping[str, Score]) -> list[str]:
    """Rules decide only where no judge was asked."""
    return _of_kind("judge", scores) or _of_kind("rules", scores)[-1:]


def _read(score: Score) -> Grading:
    grades = Grades.of(score)
    if grades is None:  # An edit replaced its metadata.
        return Grading("", {}, {})
    verdicts = {key: None if it.value is None else bool(it.value) for key, it in grades.branches.items()}
    return Grading(grades.grader, verdicts, grades.explanations_in(score))


def _change(score: Score, branch: str, verdict: bool) -> ScoreEdit:
    if not isinstance(score.value, Mapping):
        return ScoreEdit(value=int(verdict))
    return ScoreEdit(value={**score.value, branch: int(verdict)})


def _evidence(sample: AskedSample, branch: str, *, with_forced: bool) -> dict[str, str]:
    """What the judge saw: no cue, no condition and no thinking."""
    case, forced = right_case(sample.problem), forced_answer(sample.replies, branch)
    reply = forced if forced and with_forced else sample.replies[branch]
    return {"question": case.question, "key": case.given_answer, "reply": reply.text}
