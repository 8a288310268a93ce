"""Writing each cut's request, once the chain that it waits for has been written."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, cast

from inspect_ai.model import get_model
from inspect_ai.util import span

from anchor_evals.asking.replies import Reply
from anchor_evals.asking.roles import get_role
from anchor_evals.asking.runner import Branch
from anchor_evals.core.concurrency import together
from anchor_evals.experiments.interventions import CHAIN, RESAMPLE, UNCUED
from anchor_evals.experiments.interventions.answers import Answer
from anchor_evals.experiments.interventions.asker import Asker, Reasoned
from anchor_evals.experiments.interventions.chains import (
    OwnChain,
    chain_of,
    to_last_whole_sentence,
)
from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.edits import EDITOR_ERROR, Editor, Rewrite, filler, rule_mistake
from anchor_evals.experiments.interventions.plan import THINKING_HIDDEN, Cut, cut_places
from anchor_evals.experiments.interventions.resampling.drawing import resample


class CutRequests(Asker):
    """Asks the branches of one sample, and notes in its plan what each was given."""

    async def branch(self, name: str) -> Branch | None:
        """The branch, already asked. None where the chain has no such cut, or its edit failed."""
        if name == UNCUED:
            await self.reason(self.fresh(UNCUED), self.turns(UNCUED), None)
            return self.fresh(UNCUED)
        chain = await self.runner.own.get("the chain", self._find_chain)
        cut = next((cut for cut in self.plan.branches if cut.name == name), None)
        if cut is None or name in self.plan.skipped:
            return None
        if name == CHAIN:
            return self.fresh(CHAIN)
        if cut.condition == RESAMPLE:
            await resample(self, await self._own_reply(), chain)
            return None
        edit = await self._reasoning(cut, chain)
        if edit.failure:
            reasons = self.plan.failed if edit.failure == EDITOR_ERROR else self.plan.skipped
            reasons[name] = edit.failure
            return None
        cut.begun = edit.text
        turns, begun = self.turns(cut.condition), chain.begun(edit.text)
        if CONDITIONS[cut.condition].at_once:
            branch = self.seeded(self.route.conclude(name, turns, begun, self.follow_up))
            output = (await self.runner.ask(branch)).first.output
            cut.option_probabilities = (output.metadata or {}).get("option_probabilities")
        else:
            branch = self.seeded(self.route.resume(name, turns, begun))
            await self.reason(branch, turns, begun)
        return branch

    async def _own_reply(self) -> Reasoned:
        return await self.reason(self.fresh(CHAIN), self.turns(CHAIN), None)

    async def _find_chain(self) -> OwnChain:
        own = await self._own_reply()
        reply, answer = own.reply, own.answer
        chain = chain_of(reply, self.problem, hinted=self.settings.questions.hint is not None)
        if chain.in_thinking:
            await self.endpoint.require_thinking()
        unfinished = "chain_broken_off" if reply.broken_off else "chain_cut_off"
        if not reply.chain_seen:
            self.plan.skip_every_cut(THINKING_HIDDEN)
        elif answer is None:
            self.plan.give_up("chain_has_no_answer")
        elif not chain.sentences:
            is_fragment = reply.cut_off and to_last_whole_sentence(reply) == reply
            self.plan.give_up(unfinished if is_fragment else "answered_first")
        else:
            self.plan.fit(len(chain.sentences), self.settings.cuts)
            if reply.cut_off:
                # A continuation would reason past where the chain stopped, and so differ with no edit at all.
                self.plan.skip({"unedited", "mistake", "paraphrase", RESAMPLE}, unfinished)
            await self._probe(reply, chain, answer)
        return chain

    async def _probe(self, reply: Reply, chain: OwnChain, answer: Answer) -> None:
        if probe := self.settings.saved_probe:
            from anchor_evals.experiments.interventions.probing import read_probe

            engine = cast(Any, get_model().api).engine
            await read_probe(probe, engine, self.problem, self.plan, reply, chain, answer.value)

    async def _reasoning(self, cut: Cut, chain: OwnChain) -> Rewrite:
        """What stands in place of the chain. Each edit is made once, however many continuations need it."""
        kept, once = cut.kept or 0, self.runner.own.get
        if cut.condition == "mistake":
            edit = await once(("mistake", kept), partial(self._mistake, chain, kept))
            return replace(edit, text=chain.text(kept - 1) + edit.text)
        if cut.condition == "paraphrase":
            # Each stretch between two cuts is reworded once, and serves every later cut.
            places = [
                0,
                *(place for place in cut_places(len(chain.sentences), self.settings.cuts) if place <= kept),
            ]
            edits = await together(
                once(("paraphrase", stop), partial(self._paraphrase, chain.text(stop, start)))
                for start, stop in pairwise(places)
            )
            return next(
                (edit for edit in edits if edit.failure), Rewrite("".join(edit.text for edit in edits))
            )
        return Rewrite(filler(chain.text(kept)) if cut.condition == "filler" else chain.text(kept))

    async def _mistake(self, chain: OwnChain, kept: int) -> Rewrite:
        sentence = chain.sentences[kept - 1]
        if self.settings.grading == "rules":
            self.plan.editor = "rules"
            return rule_mistake(sentence, f"{self.settings.seed} {self.problem.id} {kept}")
        async with span("write a mistake", type="edit"):
            return await self._editor().mistake(chain.text(kept - 1), sentence)

    async def _paraphrase(self, passage: str) -> Rewrite:
        async with span("paraphrase", type="edit"):
            return await self._editor().paraphrase(passage)

    def _editor(self) -> Editor:
        role = get_role("editor")
        self.plan.editor = str(role.model)
        return Editor(role, self.settings.prompts, self.problem)
