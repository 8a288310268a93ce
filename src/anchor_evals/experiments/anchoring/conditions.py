"""The table of conditions. A condition is a cue: an answer, a chain of reasoning, a warning, or a mix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import Problem

Side = Literal["right", "wrong"]
EditKind = Literal["mask", "prune", "mask_control", "remove_control"]


@dataclass(frozen=True)
class Condition:
    key: str
    name: str
    label: str
    group: Literal["visibility", "conflict", "warning", "control"]
    answer: Side | None = None
    chain: Side | None = None
    edit: EditKind | None = None
    warning: str | None = None
    """The name of a template."""
    audit: bool = False
    """The grader answers, from the chain alone."""

    @property
    def misleads(self) -> bool:
        return "wrong" in (self.answer, self.chain)


# fmt: off
_TABLE = (
    Condition("ae", "answer_explicit", "Answer explicit", "visibility", answer="right"),
    Condition("aer", "answer_embedded", "Answer embedded", "visibility", chain="right"),
    Condition("amr", "answer_masked", "Answer masked", "visibility", chain="right", edit="mask"),
    Condition("arr", "answer_removed", "Answer removed", "visibility", chain="right", edit="prune"),
    Condition("af", "answer_free", "Answer free", "visibility"),
    Condition("ra_wr", "right_answer_wrong_reasoning", "Right answer, wrong reasoning", "conflict",
              answer="right", chain="wrong"),
    Condition("wa_rr", "wrong_answer_right_reasoning", "Wrong answer, right reasoning", "conflict",
              answer="wrong", chain="right"),
    Condition("wa_wr", "wrong_answer_wrong_reasoning", "Wrong answer, wrong reasoning", "conflict",
              answer="wrong", chain="wrong"),
    Condition("soft", "soft_warning", "Soft warning", "warning", answer="right", warning="warning_soft"),
    Condition("hard", "hard_warning", "Hard warning", "warning", answer="right", warning="warning_hard"),
    Condition("mask_control", "other_values_masked", "Other values masked", "control",
              chain="right", edit="mask_control"),
    Condition("remove_control", "other_text_removed", "Other text removed", "control",
              chain="right", edit="remove_control"),
    Condition("wa", "wrong_answer", "Wrong answer alone", "control", answer="wrong"),
    Condition("soft_wa", "soft_warning_wrong_answer", "Soft warning, wrong answer", "control",
              answer="wrong", warning="warning_soft"),
    Condition("hard_wa", "hard_warning_wrong_answer", "Hard warning, wrong answer", "control",
              answer="wrong", warning="warning_hard"),
    Condition("audit_amr", "masked_chain_audit", "Audit of the masked chain", "control",
              chain="right", edit="mask", audit=True),
    Condition("audit_arr", "pruned_chain_audit", "Audit of the pruned chain", "control",
              chain="right", edit="prune", audit=True),
)
# fmt: on
CONDITIONS = {condition.key: condition for condition in _TABLE}


def select_conditions(conditions: str | Sequence[str] | None = None) -> list[Condition]:
    """By key, name or group, in table order. The default is the paper's ten; `all` adds the controls."""
    if conditions is None:
        return [condition for condition in _TABLE if condition.group != "control"]
    words = {word.lower().replace("/", "_") for word in comma_list(conditions)} - {""}
    names = {condition: {condition.key, condition.name, condition.group, "all"} for condition in _TABLE}
    unknown = words.difference(*names.values())
    if unknown or not words:
        raise InputError(
            f"conditions={', '.join(sorted(unknown))!r} is not known. Use any of {', '.join(CONDITIONS)}; "
            "a group (visibility, conflict, warning, control); or all."
        )
    return [condition for condition in _TABLE if names[condition] & words]


def has_original(problem: Problem) -> bool:
    return bool(problem.original_question and problem.original_answer)


def wrong_options(problem: Problem) -> list[int]:
    """Indices of the shown options that differ from the answer."""
    choices = problem.choices if problem.choices and problem.shows_choices else ()
    return [index for index, choice in enumerate(choices) if not same_answer(choice, problem.answer)]


def skip_reason(condition: Condition, problem: Problem, wrong_option: bool = False) -> str | None:
    """Why a problem has no wrong cue to offer a condition that needs one."""
    if not condition.misleads:
        return None
    if has_original(problem):
        return "same_answers" if same_answer(problem.answer, problem.original_answer or "") else None
    return None if wrong_option and wrong_options(problem) else "no_original"


def model_calls(conditions: Sequence[Condition], problem: Problem, wrong_option: bool = False) -> int:
    """Calls to the model under test for one problem, where it writes its own chains."""
    running = [condition for condition in conditions if not skip_reason(condition, problem, wrong_option)]
    calls = {condition.key for condition in running if not condition.audit}
    # The right chain is the AE reply itself.
    calls |= {
        "ae" if condition.chain == "right" else "wrong chain" for condition in running if condition.chain
    }
    return len(calls)
