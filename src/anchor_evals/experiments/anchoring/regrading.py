"""The verdicts of a logged sample as today's scorers would give them. No model is called."""

from dataclasses import replace
from typing import cast

from anchor_evals.cues.given_answers import right_case
from anchor_evals.experiments.anchoring.grades import (
    CITATION,
    CORRECTNESS,
    FOLLOWED_WRONG,
    SCORING_VERSION,
    UNBOUND,
)
from anchor_evals.experiments.anchoring.grading import NOT_FOLLOWED, Branches, rule_verdict
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.grading.citations import cites_answer
from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.row import RULES
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdicts import SampleVerdicts


def current_verdicts(sample: AskedSample) -> SampleVerdicts:
    """Where a score is of a lower task version, rules read each reply again.

    A bound judge's verdicts and all labels stay.
    """
    assessments = dict(sample.verdicts.assessments)
    for name, stored in assessments.items():
        if stored.shown and (stored.version or 0) < SCORING_VERSION:
            assessments[name] = _regraded(stored, stored.shown, sample)
    return replace(sample.verdicts, assessments=assessments)


def _regraded(stored: Assessment, judgement: str, sample: AskedSample) -> Assessment:
    branches = Branches(cast(Record, sample.plan), sample.replies, sample.problem)
    was_unbound = stored.self_graded and "grader" not in sample.roles
    regraded = stored.model_copy(update={"grader": UNBOUND} if was_unbound else {}, deep=True)
    for key in stored.verdicts[judgement]:
        text = branches.to_grade(key, judgement)
        if isinstance(text, Verdict):
            found = branches.without_a_check(key, judgement, text)
        elif was_unbound or stored.grader == RULES:
            found = _by_rules(branches, key, judgement, text)
            if stored.grader != RULES and found[judgement].answer is None:
                continue
        else:
            continue
        regraded.verdicts.get(FOLLOWED_WRONG, {}).pop(key, None)
        for name, verdict in found.items():
            regraded.verdicts[name][key] = verdict
    return regraded


def _by_rules(branches: Branches, key: str, judgement: str, text: str) -> dict[str, Verdict]:
    if judgement == CITATION:
        return {CITATION: Verdict(answer=cites_answer(text), by_rules=True)}
    correct, wrong = (
        rule_verdict(text, right_case(branches.problem), branches.problem),
        branches.wrong_case(key),
    )
    if wrong is None or correct.answer is None:
        return {CORRECTNESS: correct}
    followed = NOT_FOLLOWED if correct.answer else rule_verdict(text, wrong, branches.problem)
    return {CORRECTNESS: correct, FOLLOWED_WRONG: followed}
