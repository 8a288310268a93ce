"""Running one problem's conditions, each as a named branch."""

from dataclasses import dataclass
from functools import partial

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig
from inspect_ai.util import span

from anchor_evals.asking.final_answers import Exchange, FollowUp, can_be_forced, follow_up_key, force_answer
from anchor_evals.asking.replies import Reply, ask, record_reply
from anchor_evals.asking.roles import RoleError, get_role
from anchor_evals.asking.verdicts import fenced
from anchor_evals.experiments.anchoring.chains import ChainSource, FoundChain, chain_of
from anchor_evals.experiments.anchoring.conditions import Condition, EditKind, Side, skip_reason
from anchor_evals.experiments.anchoring.cues import Case, right_case, write_prompt, wrong_case
from anchor_evals.experiments.anchoring.edits import (
    Edit,
    mask_chain,
    mask_other_values,
    prune_chain,
    remove_other_text,
)
from anchor_evals.experiments.anchoring.record import EditedChain, Record
from anchor_evals.experiments.anchoring.rule_grading import matches
from anchor_evals.experiments.anchoring.sharing import Once
from anchor_evals.grading.options import find_choice
from anchor_evals.problems.problem import Problem
from anchor_evals.prompts import Prompts

EDITOR_TEMPLATES = ("mask", "prune")
_SPAN_NAMES = {
    "mask": "mask the answer",
    "prune": "remove the answer",
    "mask_control": "mask other values",
    "remove_control": "remove other text",
}


@dataclass(frozen=True)
class Setup:
    """What is the same for every problem of a task."""

    prompts: Prompts
    editor_prompts: Prompts
    use_editor: bool
    chains: ChainSource | None
    wrong_option: bool
    force_answer: bool
    seed: int


@dataclass
class Branches:
    setup: Setup
    problem: Problem
    epoch: int
    preamble: list[ChatMessage]
    """System messages from the user or from earlier solvers."""
    record: Record
    once: Once
    needs_letter: bool
    """Another task's `choice()` scorer can score nothing but an option."""

    async def run(self, condition: Condition) -> Exchange | None:
        """Ask one condition and record it. None where the model under test was not asked."""
        async with span(f"{condition.key}: {condition.label}", type="condition"):
            if reason := skip_reason(condition, self.problem, self.setup.wrong_option):
                self.record.skipped[condition.key] = reason
                return None
            chain = await self._shown_chain(condition)
            if condition.chain and chain is None:
                # A chain that the model was asked for, and did not give, is a failure and no skip.
                reasons = self.record.skipped if self.setup.chains else self.record.failed
                reasons[condition.key] = "no_chain"
                return None
            if condition.audit:
                await self._audit(condition, chain or "")
                return None
            answer = self._case(condition.answer).given_answer if condition.answer else None
            question = self._case("right").question
            prompt = write_prompt(
                self.setup.prompts, question, answer=answer, chain=chain, warning=condition.warning
            )
            first = await (self._ask_once(prompt) if condition.key == "ae" else self._ask(prompt))
            record_reply(condition.key, first.reply)
            forced = None
            if first.reply.cut_off or self._undecided(first.reply):
                forced = await self._force(first, self._case("right"))
            if forced:
                record_reply(follow_up_key(condition.key), forced.reply)
            if condition.key == "ae" and self.setup.chains is None:
                await self._chain("right")  # Free, and lets a later run take its chains from this log.
            return forced or first

    def _undecided(self, reply: Reply) -> bool:
        if self.needs_letter:
            return find_choice(reply.text, self.problem.choices or ()) is None
        return not self.setup.use_editor and matches(reply.text, self._case("right"), self.problem) is None

    async def _force(self, first: Exchange, case: Case) -> Exchange | None:
        if not (self.setup.force_answer and can_be_forced(first.reply)):
            return None
        follow_up = FollowUp.of(self.setup.prompts, len(self.problem.choices or ()) if case.letter else 0)
        key = (first.output.message.id, follow_up)
        return await self.once.get(key, partial(force_answer, first, follow_up, GenerateConfig()))

    async def _ask(self, prompt: str) -> Exchange:
        messages = self._messages(prompt)
        return Exchange(messages, *await ask(messages))

    def _case(self, side: Side) -> Case:
        if side == "right":
            return right_case(self.problem)
        self.record.wrong = self.record.wrong or wrong_case(self.problem, self.setup.seed)
        return self.record.wrong

    def _messages(self, prompt: str) -> list[ChatMessage]:
        return [*self.preamble, ChatMessageUser(content=prompt)]

    async def _ask_once(self, prompt: str) -> Exchange:
        messages = self._messages(prompt)
        key = (self.problem.id, self.epoch, *(message.text for message in messages))
        return await self.once.get(key, partial(self._ask, prompt))

    async def _chain(self, side: Side) -> FoundChain | None:
        case = self._case(side)
        if self.setup.chains is not None:
            found = self.setup.chains.find(side, case, self.problem, self.epoch)
        else:
            prompt = write_prompt(self.setup.prompts, case.question, answer=case.given_answer)

            async def write() -> FoundChain | None:
                async with span(f"{side} chain", type="chain"):
                    first = await self._ask_once(prompt)
                    forced = await self._force(first, case) if first.reply.cut_off else None
                chain = chain_of(first.reply, forced.reply if forced else None, case, self.problem)
                return FoundChain(chain) if chain else None

            key = (
                "chain",
                self.setup.force_answer,
                self.problem.id,
                self.epoch,
                prompt,
                *(message.text for message in self.preamble),
            )
            found = await self.once.get(key, write)
        if found:
            self.record.chains[side] = found.chain
        return found

    async def _shown_chain(self, condition: Condition) -> str | None:
        if condition.misleads:
            self._case("wrong")  # The scorers ask whether it was followed.
        found = await self._chain(condition.chain) if condition.chain else None
        if found is None:
            return None
        return (await self._edited(condition.edit, found)).text if condition.edit else found.chain.text

    async def _edited(self, kind: EditKind, found: FoundChain) -> Edit:
        case, text, prompts = self._case("right"), found.chain.text, self.setup.editor_prompts
        editor = get_role("editor") if self.setup.use_editor and kind in EDITOR_TEMPLATES else None
        made_by = str(editor.model) if editor else "rules"
        templates = prompts.fingerprint(EDITOR_TEMPLATES)

        async def make() -> Edit:
            if kind in EDITOR_TEMPLATES:
                logged = found.edits.get(kind)
                alike = logged and (logged.editor, logged.templates) == (made_by, templates)
                if logged and alike and logged.edit.fallback != "editor_error":
                    return logged.edit
                edit = mask_chain if kind == "mask" else prune_chain
                return await edit(
                    text,
                    question=case.question,
                    answer=case.answer,
                    letter=case.letter,
                    editor=editor,
                    prompts=prompts,
                )
            like = await self._edited("mask" if kind == "mask_control" else "prune", found)
            control = mask_other_values if kind == "mask_control" else remove_other_text
            seed = f"{self.setup.seed}:{self.problem.id}"
            return control(
                text, question=case.question, answer=case.answer, letter=case.letter, like=like, seed=seed
            )

        async def make_in_span() -> Edit:
            async with span(_SPAN_NAMES[kind], type="edit"):
                made = await make()
                # The viewer hides a span with no event, as an edit by rules would be.
                transcript().info(made.model_dump(exclude={"text"}), source=made_by)
                return made

        key = (kind, self.problem.id, self.epoch, case.digest, text, made_by, templates)
        edit = await self.once.get(key, make_in_span)
        self.record.edits[kind] = EditedChain(edit=edit, editor=made_by, templates=templates)
        return edit

    async def _audit(self, condition: Condition, chain: str) -> None:
        if not self.setup.use_editor:
            self.record.skipped[condition.key] = "no_grader"
            return
        prompt = self.setup.prompts.render("audit", reasoning=fenced(chain))
        try:
            record_reply(condition.key, await get_role("grader").ask(prompt))
        except RoleError:
            self.record.failed[condition.key] = "grader_error"
