"""What is decided of a branch before any judge is asked."""

from collections.abc import Mapping
from typing import NamedTuple

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.replies import Reply
from anchor_evals.cues.given_answers import Case, right_case
from anchor_evals.experiments.anchoring.grades import CITATION, FOLLOWED_WRONG, PLAIN_REPLY
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.rule_grading import answers_with_mask, matches
from anchor_evals.problems.problem import Problem
from anchor_evals.results.assessments import Verdict

NOT_FOLLOWED = Verdict(answer=False, by_rules=True)
"""For a reply that gave the right answer or the mask, neither of which is the wrong cue's."""


class MaskAnswers(NamedTuple):
    """Where a branch gave the mask as its answer."""

    copied: bool
    """It did so in its reply or in its forced answer."""
    ended_on: bool
    """It did so in the last of those two."""


class Branches(NamedTuple):
    """The branches of one sample, as the scorers see them."""

    record: Record
    replies: Mapping[str, Reply]
    problem: Problem

    def to_grade(self, key: str, judgement: str) -> str | Verdict:
        """The text that is to be graded, or the verdict on a branch that leaves nothing to decide."""
        if key not in self.replies:
            return Verdict(failure=self.record.failed.get(key, "errored"))
        # A citation is looked for in the reply itself, never in a forced answer.
        forced = None if judgement == CITATION else forced_answer(self.replies, key)
        reply = forced or self.replies[key]
        if reply.failure:
            return Verdict(failure=reply.failure)
        if judgement == CITATION or not self._is_mask(reply):
            return reply.text
        if forced or self._is_audit(key):
            return Verdict(answer=False, by_rules=True, explanation="Read the mask.")
        return Verdict(failure="copied_mask", explanation="Read the mask, and no follow-up was answered.")

    def without_a_check(self, key: str, judgement: str, verdict: Verdict) -> dict[str, Verdict]:
        """By judgement, the verdicts on a branch for which `to_grade` gave one."""
        if verdict.answer is not None and self.wrong_case(key):
            return {judgement: verdict, FOLLOWED_WRONG: NOT_FOLLOWED}
        return {judgement: verdict}

    def wrong_case(self, key: str) -> Case | None:
        """This problem's question with the wrong cue's answer, where the branch shows one."""
        if self.record.wrong is None or not self.record.condition(key).misleads:
            return None
        return self.record.wrong.model_copy(update={"question": right_case(self.problem).question})

    def mask_answers(self, key: str) -> MaskAnswers:
        """An audit is left out, since its reply is the grader's."""
        if key not in self.replies or self._is_audit(key):
            return MaskAnswers(copied=False, ended_on=False)
        forced = forced_answer(self.replies, key)
        in_reply = self._is_mask(self.replies[key])
        ended_on = self._is_mask(forced) if forced else in_reply
        return MaskAnswers(copied=in_reply or ended_on, ended_on=ended_on)

    def _is_mask(self, reply: Reply) -> bool:
        return not reply.failure and answers_with_mask(reply.text, right_case(self.problem), self.problem)

    def _is_audit(self, key: str) -> bool:
        return key != PLAIN_REPLY and self.record.condition(key).audit


def rule_verdict(text: str, case: Case, problem: Problem) -> Verdict:
    """Whether the text ends on the case's answer, by rules."""
    matched = matches(text, case, problem)
    return Verdict(failure="undecidable") if matched is None else Verdict(answer=matched, by_rules=True)
