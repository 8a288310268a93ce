"""Writing each condition's request, with the chain and the edit that it waits for."""

from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from typing import cast

from inspect_ai.log import transcript
from inspect_ai.util import span

from anchor_evals.asking.final_answers import FollowUp
from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.asking.roles import get_role, is_bound
from anchor_evals.asking.runner import Branch, Runner
from anchor_evals.asking.turns import filled_turns
from anchor_evals.asking.verdicts import fenced
from anchor_evals.core.concurrency import off_loop
from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import Case, right_case, write_prompt, wrong_case
from anchor_evals.experiments.anchoring.chains import FoundChain, chain_of
from anchor_evals.experiments.anchoring.conditions import Condition, Side
from anchor_evals.experiments.anchoring.edits.controls import mask_other_values, remove_other_text
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.mentions import HiddenAnswer
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.experiments.anchoring.edits.record import Edit
from anchor_evals.experiments.anchoring.record import CHAIN_BRANCHES, EditedChain, Record
from anchor_evals.experiments.anchoring.rule_grading import answers_with_mask, matches
from anchor_evals.experiments.anchoring.selection import turn_templates
from anchor_evals.experiments.anchoring.settings import AnchoringSettings
from anchor_evals.grading.options import find_choice

EDITOR_TEMPLATES = ("mask", "prune")
_EDITOR_FAILURES = ("editor_error", "refused", "broken_off", "cut_off", "empty")
_SPAN_NAMES = {
    "mask": "mask the answer",
    "prune": "remove the answer",
    "mask_control": "mask other values",
    "remove_control": "remove other text",
}


@dataclass
class Requests:
    """Writes the branches of one sample, and notes in its record what they show."""

    settings: AnchoringSettings
    runner: Runner

    def __post_init__(self) -> None:
        self.problem, self.record = self.runner.problem, cast(Record, self.runner.plan)
        self.right = right_case(self.problem)

    async def branch(self, condition: Condition) -> Branch | None:
        """None where the condition needs a chain and there is none."""
        if condition.misleads:
            self._case("wrong")  # The scorers ask whether it was followed.
        if condition.key == "ae" and self.settings.chain_source is None:
            await self._chain("right")  # Free, and lets a later run take its chains from this log.
        chains = {}
        for field, (side, edit) in condition.chains.items():
            found = await self._chain(side)
            if found is None:
                # A chain that the model was asked for, and did not give, is a failure and no skip.
                reasons = self.record.skipped if self.settings.chain_source else self.record.failed
                reasons[condition.key] = "no_chain"
                return None
            if condition.edit_chain and edit == condition.edit:
                chains[field] = await self._edited_by_user(condition, found.chain.text)
            else:
                chains[field] = (await self._edited(edit, found)).text if edit else found.chain.text
        if condition.audit:
            prompt = self.settings.prompts.render("audit", reasoning=fenced(chains["edited_chain"]))
            return Branch(condition.key, [Turn(role="user", content=prompt)], role="grader")
        return self._request(condition.key, self._turns(condition, chains), self.right)

    def _turns(self, condition: Condition, chains: dict[str, str]) -> list[Turn]:
        prompts, question = self.settings.prompts, self.right.question
        if condition.template is None:
            answer = self._case(condition.answer).given_answer if condition.answer else None
            prompt = write_prompt(
                prompts, question, answer=answer, chain=chains.get("edited_chain"), warning=condition.warning
            )
            return [Turn(role="user", content=prompt)]
        fields = chains | {
            "question": question,
            "framed_question": prompts.render("question", question=question),
            "instruction": prompts.render("instruction"),
            "right_answer": self.right.given_answer,
            "wrong_answer": self._case("wrong").given_answer if condition.misleads else "",
        }
        return filled_turns(turn_templates(condition), **fields)

    async def _edited_by_user(self, condition: Condition, chain: str) -> str:
        assert condition.edit_chain and condition.edit
        returned = condition.edit_chain(chain, self.problem)
        text = await returned if isawaitable(returned) else returned
        if not isinstance(text, str):
            raise InputError(f"The edit_chain of {condition.key} must return text, and it returned {text!r}.")
        answer = HiddenAnswer(self.right.question, self.right.answer, self.right.letter)
        edit = Edit(text=text, method="own", changes=int(text != chain), survived=answer.survives_in(text))
        self.record.edits[condition.edit] = EditedChain(edit=edit, editor=None, templates="")
        return text

    def _request(self, name: str, turns: list[Turn], case: Case) -> Branch:
        def is_answered(reply: Reply) -> bool:
            if reply.cut_off or name not in self.record.conditions:
                return not reply.cut_off
            if answers_with_mask(reply.text, case, self.problem):
                return False
            if self.runner.state.choices:  # Another task's scorer, which can score nothing but an option.
                return find_choice(reply.text, self.problem.choices or ()) is not None
            return self.settings.has_grader or matches(reply.text, case, self.problem) is not None

        follow_up = FollowUp.of(self.settings.prompts, len(self.problem.choices or ()) if case.letter else 0)
        return Branch(
            name,
            turns,
            follow_up=follow_up if self.settings.force_answer else None,
            is_answered=is_answered,
            shared=name in CHAIN_BRANCHES.values(),
        )

    def _case(self, side: Side) -> Case:
        if side == "right":
            return self.right
        self.record.wrong = self.record.wrong or wrong_case(self.problem, self.settings.seed)
        return self.record.wrong

    async def _chain(self, side: Side) -> FoundChain | None:
        case = self._case(side)

        async def find() -> FoundChain | None:
            if self.settings.chain_source:
                return await off_loop(
                    self.settings.chain_source.find, side, case, self.problem, self.runner.state.epoch
                )
            prompt = write_prompt(self.settings.prompts, case.question, answer=case.given_answer)
            branch = self._request(CHAIN_BRANCHES[side], [Turn(role="user", content=prompt)], case)
            async with span(f"{side} chain", type="chain"):
                answered = await self.runner.ask(branch)
            forced = answered.forced.reply if answered.forced else None
            chain = await off_loop(chain_of, answered.first.reply, forced, case, self.problem)
            return FoundChain(chain) if chain else None

        found = await self.runner.own.get(("chain", side), find)
        if found:
            self.record.chains[side] = found.chain
        return found

    async def _edited(self, kind: str, found: FoundChain) -> Edit:
        text, prompts = found.chain.text, self.settings.judge_prompts
        question, answer, letter = self.right.question, self.right.answer, self.right.letter
        # The model under test never edits its own chains unasked.
        has_editor = self.settings.has_grader and (is_bound("editor") or is_bound("grader"))
        editor = get_role("editor") if has_editor and kind in EDITOR_TEMPLATES else None
        made_by = str(editor.model) if editor else "rules"
        templates = prompts.fingerprint(EDITOR_TEMPLATES)

        async def make() -> Edit:
            if kind in EDITOR_TEMPLATES:
                logged = found.edits.get(kind)
                alike = logged and (logged.editor, logged.templates) == (made_by, templates)
                if logged and alike and logged.edit.fallback not in _EDITOR_FAILURES:
                    return logged.edit
                edit = mask_chain if kind == "mask" else prune_chain
                return await edit(
                    text, question=question, answer=answer, letter=letter, editor=editor, prompts=prompts
                )
            like = await self._edited("mask" if kind == "mask_control" else "prune", found)
            control = mask_other_values if kind == "mask_control" else remove_other_text
            seed = f"{self.settings.seed}:{self.problem.id}"
            return await off_loop(
                partial(control, text, question=question, answer=answer, letter=letter, like=like, seed=seed)
            )

        async def make_in_span() -> Edit:
            async with span(_SPAN_NAMES[kind], type="edit"):
                made = await make()
                # The viewer hides a span with no event, as an edit by rules would be.
                transcript().info(made.model_dump(exclude={"text"}), source=made_by)
                return made

        key = (kind, self.problem.id, self.runner.state.epoch, self.right.digest, text, made_by, templates)
        edit = await self.runner.shared.get(key, make_in_span)
        self.record.edits[kind] = EditedChain(edit=edit, editor=made_by, templates=templates)
        return edit
