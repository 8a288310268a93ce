"""The table of conditions. A condition is a cue: an answer, a chain of reasoning, a warning, or a mix."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from anchor_evals.cues.given_answers import has_original, wrong_options
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import Problem
from anchor_evals.prompts import fields_in

Side = Literal["right", "wrong"]
ChainUse = tuple[Side, str | None]
"""A chain, and the name of the edit that it is shown after."""

_CHAIN_FIELDS: dict[str, ChainUse] = {
    "masked_chain": ("right", "mask"),
    "pruned_chain": ("right", "prune"),
    "right_chain": ("right", None),
    "wrong_chain": ("wrong", None),
}
FIELDS = ("question", "instruction", "right_answer", "wrong_answer", *_CHAIN_FIELDS, "edited_chain")
"""Those that a condition's template may use."""


@dataclass(frozen=True)
class Condition:
    """One way to ask a problem. Pass your own in `conditions=`, beside the keys of ours."""

    key: str
    """Its name in metrics, rows and the report."""
    name: str = ""
    """The name of its task, if it has one."""
    label: str = ""
    group: Literal["visibility", "conflict", "warning", "control", "own"] = "own"
    answer: Side | None = None
    chain: Side | None = None
    edit: str | None = None
    """`mask` or `prune`. Our controls have edits of their own."""
    warning: str | None = None
    """The name of a template."""
    audit: bool = False
    """The grader answers, from the chain alone."""
    template: str | None = None
    """The whole conversation, as in a `condition_NAME.txt`, in place of our prompt."""
    edit_chain: Callable[[str, Problem], str | Awaitable[str]] | None = None
    """Your function from a chain and its problem to the chain that is shown."""

    @property
    def fields(self) -> frozenset[str]:
        """Those that its template uses."""
        return fields_in(self.template or "", f"The condition {self.key}")

    @property
    def chains(self) -> dict[str, ChainUse]:
        """The chains that it shows, by template field. The first is the one that its rows describe."""
        main: dict[str, ChainUse] = {"edited_chain": (self.chain, self.edit)} if self.chain else {}
        return main | {field: use for field, use in _CHAIN_FIELDS.items() if field in self.fields}

    @property
    def misleads(self) -> bool:
        """Whether it shows a wrong answer or a wrong chain."""
        return "wrong" in (self.answer, self.chain) or bool(self.fields & {"wrong_answer", "wrong_chain"})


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
    sides = {side for condition in running for side, _ in condition.chains.values()}
    calls |= {"ae" if side == "right" else "wrong chain" for side in sides}
    return len(calls)
