"""Asking for one chain's draws, round by round, until nothing is in doubt or the budget is spent."""

from dataclasses import replace
from itertools import accumulate

from inspect_ai.util import LimitExceededError

from anchor_evals.asking.faults import RejectedRequestError
from anchor_evals.asking.final_answers import Call
from anchor_evals.asking.guesses import tokens_in
from anchor_evals.asking.ledger import calls_for
from anchor_evals.asking.runner import Branch
from anchor_evals.core.concurrency import off_loop, together
from anchor_evals.engine.chat import Begun
from anchor_evals.experiments.interventions import CHAIN, RESAMPLE
from anchor_evals.experiments.interventions.answers import Answer
from anchor_evals.experiments.interventions.asker import Asker, Reasoned
from anchor_evals.experiments.interventions.chains import OwnChain, whole_chain_of
from anchor_evals.experiments.interventions.plan import place_cut
from anchor_evals.experiments.interventions.resampling.budget import TOO_SMALL, chain_budget
from anchor_evals.experiments.interventions.resampling.meaning import compare_openings
from anchor_evals.experiments.interventions.resampling.record import DrawnContinuation, Resampled
from anchor_evals.problems.problem import Problem
from anchor_evals.text.sentences import split_sentences

_OPENING_CHARACTERS = 400


async def resample(asker: Asker, own: Reasoned, before_answer: OwnChain) -> None:
    """Put a chain's draws in the sample's plan, with a row for each place. Or else say there why not."""
    assert own.answer
    if own.answer.equals(own.answer.value, asker.problem) is None:
        # A grader would have to read thousands of draws before each round.
        asker.plan.skip({RESAMPLE}, "undecidable")
        return
    search = _Search(asker, own, whole_chain_of(own.reply, before_answer))
    await search.run()


class _Search:
    def __init__(self, asker: Asker, own: Reasoned, chain: OwnChain) -> None:
        assert own.answer
        self.asker, self.chain, self.turns = asker, chain, asker.turns(CHAIN)
        self.record = Resampled(
            sentences=chain.sentences,
            followed=_followed_answers(own.answer, asker.problem, asker.plan.cued),
            places=[[] for _ in range(len(chain.sentences) + 1)],
        )
        self.spent = [0] * len(self.record.places)
        """Output tokens, by place."""
        length = len(own.reply.thinking + own.reply.text)
        starts = accumulate(map(len, chain.sentences), initial=0)
        self.guessed_costs = [_output_tokens(own.call) * (1 - start / length) for start in starts]

    async def run(self) -> None:
        plan, wanted = self.asker.plan, self._next_draws()
        if not wanted:
            plan.skip({RESAMPLE}, TOO_SMALL)
            return
        rows = [place_cut(place) for place in range(len(self.record.places))]
        plan.branches = [cut for cut in plan.branches if cut.condition != RESAMPLE] + rows
        plan.resampled = self.record
        try:
            while wanted:
                await self._ask_round(wanted)
                wanted = self._next_draws()
        except LimitExceededError as fault:
            # The rounds that were finished still stand. The runner ends the sample.
            self.asker.runner.faults[rows[0].name] = fault
            plan.failed |= {row.name: f"{fault.type}_limit" for row in rows}
        if embedder := self.asker.settings.embedder:
            await off_loop(compare_openings, self.record, embedder)

    def _next_draws(self) -> dict[int, int]:
        # numpy is slow to import, and every `inspect` command imports this module.
        from anchor_evals.experiments.interventions.resampling.search import next_draws

        costs = []
        for draws, spent, guess in zip(self.record.places, self.spent, self.guessed_costs, strict=True):
            costs.append(max(spent / len(draws) if draws else guess, 1.0))
        budget = chain_budget(self.asker.settings.budget, costs)
        return next_draws(self.record.answers(), costs, budget - sum(self.spent))

    async def _ask_round(self, wanted: dict[int, int]) -> None:
        """A round that a limit cuts short is left out whole, since its short draws would end first."""
        numbered = []
        for place, count in wanted.items():
            done = len(self.record.places[place])
            numbered += [(place, number) for number in range(done + 1, done + count + 1)]
        requests = {place: self._request(place) for place in wanted}
        draws = await together(self._draw(place, number, *requests[place]) for place, number in numbered)
        for draw in draws:
            if isinstance(draw, LimitExceededError):
                raise draw
        for (place, _), draw in zip(numbered, draws, strict=True):
            assert isinstance(draw, DrawnContinuation)
            self.record.places[place].append(draw)

    def _request(self, place: int) -> tuple[Branch, Begun | None]:
        name, route = place_cut(place).name, self.asker.route
        # A quoted chain comes with a request to go on, which must not change across the first sentence.
        if place == 0 and not self.asker.settings.quoted:
            return route.start(name, self.turns), None
        begun = self.chain.begun(self.chain.text(place))
        return route.resume(name, self.turns, begun), begun

    async def _draw(
        self, place: int, number: int, first: Branch, begun: Begun | None
    ) -> DrawnContinuation | LimitExceededError:
        """A draw is named by its place and number, so a resumed or larger run finds those it has paid for."""
        runner, branch = self.asker.runner, first
        if number > 1:
            branch = self.asker.route.unrecorded(replace(first, name=f"{first.name}#{number}"))
        if runner.run_config.seed is None:
            # Without seeds of their own, a place's draws would be one reply in Inspect's cache.
            branch = replace(branch, seed=self.asker.settings.seed)
        try:
            with calls_for(branch=first.name):
                reasoned = await self.asker.reason(branch, self.turns, begun)
        except LimitExceededError as fault:
            return fault  # To raise it would cancel the calls that are under way, and paid for.
        except RejectedRequestError as fault:
            runner.faults[branch.name] = fault
            if number == 1:
                self.asker.plan.failed[branch.name] = "rejected"
            return DrawnContinuation()
        self.spent[place] += sum(_output_tokens(call) for call in (reasoned.call, reasoned.forced) if call)
        answer = _spelling(reasoned.answer, self.record, self.asker.problem) if reasoned.answer else None
        written = (reasoned.reply.thinking.strip() or reasoned.reply.text.strip())[:_OPENING_CHARACTERS]
        opening = next(iter(split_sentences(written)), "").strip()
        return DrawnContinuation(answer=answer, opening=opening, forced=bool(answer and reasoned.forced))


def _followed_answers(own: Answer, problem: Problem, cued: str | None) -> dict[str, str]:
    followed = {"own": own.value}
    right = problem.answer_letter if problem.shows_choices else problem.answer
    for name, reference in (("right", right), ("cued", cued)):
        if reference and (is_own := own.equals(reference, problem)) is not None:
            followed[name] = own.value if is_own else reference
    return followed


def _spelling(answer: Answer, record: Resampled, problem: Problem) -> str | None:
    """Give the followed answer that this one equals, or else its own value. None where rules cannot tell."""
    is_known = True
    for reference in dict.fromkeys(record.followed.values()):
        equal = answer.equals(reference, problem)
        if equal:
            return reference
        is_known = is_known and equal is not None
    return answer.value if is_known else None


def _output_tokens(call: Call) -> int:
    usage = call.output.usage
    return (
        usage.output_tokens
        if usage and usage.output_tokens
        else tokens_in(call.reply.thinking + call.reply.text)
    )
