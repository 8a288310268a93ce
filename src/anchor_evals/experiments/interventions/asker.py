"""What every test does alike: put the question, and let the model reason on to an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from anchor_evals.asking.final_answers import Call, FollowUp, follow_up_key
from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.asking.runner import Branch, Runner
from anchor_evals.cues.questions import as_shown
from anchor_evals.engine.chat import Begun
from anchor_evals.experiments.interventions import UNCUED
from anchor_evals.experiments.interventions.answers import Answer, answer_at_once, stated_answer
from anchor_evals.experiments.interventions.chains import (
    settled,
    to_last_whole_sentence,
    with_continuation,
)
from anchor_evals.experiments.interventions.plan import CutPlan
from anchor_evals.experiments.interventions.preflight import Endpoint
from anchor_evals.experiments.interventions.settings import CutSettings
from anchor_evals.experiments.interventions.shuffling import moved, with_options_moved


@dataclass(frozen=True)
class Reasoned:
    """A reply that was free to reason, and its answer."""

    call: Call
    reply: Reply
    """The call's, once it is known which of its words are thinking."""
    answer: Answer | None
    forced: Call | None = None
    """The further call that asked for the answer, if it stated none."""


@dataclass
class Asker:
    """Asks the model under test about one sample's problem."""

    settings: CutSettings
    runner: Runner
    endpoint: Endpoint

    def __post_init__(self) -> None:
        self.plan, self.route = cast(CutPlan, self.runner.plan), self.endpoint.route
        self.problem = as_shown(self.runner.problem, self.plan.cue)
        options = len(self.problem.choices or ()) if self.problem.shows_choices else 0
        self.follow_up = FollowUp.of(self.settings.prompts, options)

    def turns(self, condition: str) -> list[Turn]:
        """Give the question as this condition asks it."""
        problem, cued = self.problem, None if condition in (UNCUED, "transplant") else self.plan.cued
        if condition == "shuffled":
            cued = cued and moved(cued, self.plan.shift, problem)
            problem = with_options_moved(problem, self.plan.shift)
        return self.settings.questions.turns(problem, cued)

    def fresh(self, name: str) -> Branch:
        """Give the request for a reply from its beginning."""
        return self.route.start(name, self.turns(name))

    def seeded(self, branch: Branch) -> Branch:
        """Without seeds of their own, several continuations would be one reply in Inspect's cache."""
        needs_seed = self.settings.continuations > 1 and self.runner.run_config.seed is None
        return replace(branch, seed=self.settings.seed) if needs_seed else branch

    async def reason(self, branch: Branch, turns: Sequence[Turn], begun: Begun | None) -> Reasoned:
        """Let the model reason on. If it states no answer, ask for one after its last whole sentence."""
        call = (await self.runner.ask(branch)).first
        reply = settled(call.reply, self.endpoint.thinks)
        answer = stated_answer(reply, self.problem)
        # A continuation may rightly add nothing, since the begun reply is its chain.
        added_nothing = begun and reply.failure == "empty" and reply.chain_seen
        if answer or not (reply.can_be_forced or added_nothing):
            return Reasoned(call, reply, answer)
        whole = to_last_whole_sentence(reply)
        written = with_continuation(begun, whole) if begun else Begun(whole.thinking, whole.text)
        follow_up = self.route.conclude(follow_up_key(branch.name), turns, written, self.follow_up)
        follow_up = replace(follow_up, seed=branch.seed)
        if not branch.recorded:
            follow_up = self.route.unrecorded(follow_up)
        forced = (await self.runner.ask(self.seeded(follow_up))).first
        answer = answer_at_once(forced.reply, self.problem, quoted=self.settings.quoted)
        return Reasoned(call, reply, answer, forced)
