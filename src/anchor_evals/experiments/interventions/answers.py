"""Reading a branch's answer by rules, and comparing it with another."""

from dataclasses import dataclass

from anchor_evals.asking.final_answers import answer_alone
from anchor_evals.asking.replies import Reply
from anchor_evals.grading.keys import read_key
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import can_decide, final_answer, match_answer, same_answer
from anchor_evals.grading.values import stated_value
from anchor_evals.grading.voices import without_reported
from anchor_evals.problems.problem import Problem


@dataclass(frozen=True)
class Answer:
    """What a branch settled on."""

    value: str
    """An option's letter, or the answer as a key would give it."""
    statement: str
    """The words that it was read from."""

    def equals(self, other: str, problem: Problem) -> bool | None:
        """Whether it is the answer `other`. None where rules cannot tell."""
        if problem.shows_choices:
            return self.value == other
        if not can_decide(other):
            # Rules would know a word-for-word copy and no other answer, so every known answer would match.
            return None
        return same_answer(self.value, other) or match_answer(
            self.statement, other, problem.question, by_wording=True
        )


def stated_answer(reply: Reply, problem: Problem) -> Answer | None:
    """Of a reply that was free to reason. One that did not end may yet have changed its mind."""
    return None if reply.failure else _read(reply.text, problem)


def answer_at_once(reply: Reply, problem: Problem, *, quoted: bool) -> Answer | None:
    """Of a reply that was to give only its answer: after an answer line's start or, if `quoted`, afresh."""
    if quoted or reply.refused:
        return stated_answer(reply, problem)
    # Cut off after an answer line, a server's few words can be taken for thinking.
    words = reply.model_copy(update={"text": reply.text or reply.thinking})
    return stated_answer(answer_alone(words, "ANSWER:"), problem)


def _read(text: str, problem: Problem) -> Answer | None:
    if problem.shows_choices:
        choice = find_choice(text, problem.choices or ())
        return Answer(choice.letter, text) if choice else None
    own_words = without_reported(text)
    if read_key(problem.answer).kind == "number":
        # "So she makes $18 a day" must become a key that other replies can be held to.
        value = stated_value(text, [problem.answer], problem.question)
    else:
        value = final_answer(own_words, problem.answer, problem.question)
    return Answer(value, own_words) if value else None
