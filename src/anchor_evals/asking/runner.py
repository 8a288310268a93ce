"""The one runner: it asks a problem's branches side by side, follows them up, and records what came back."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import anyio
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    get_model,
)
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import LimitExceededError, span

from anchor_evals.asking.faults import RejectedRequestError, Service, record_rejection, spent_clock
from anchor_evals.asking.final_answers import Call, FollowUp, follow_up_key, force_answer
from anchor_evals.asking.hooks import Once, follow_runs, running_tasks
from anchor_evals.asking.keeping import writes_held_back
from anchor_evals.asking.ledger import calls_for
from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import Reply, Turn, ask, record_reply
from anchor_evals.asking.roles import RoleError, get_role, load_local_roles
from anchor_evals.asking.tools import check_no_tool_is_dropped, check_takes_tool_turns
from anchor_evals.asking.turns import as_message
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import InputError
from anchor_evals.grading.options import find_choice
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.problems.samples import problem_of

Fault = RejectedRequestError | LimitExceededError
"""What costs a branch its reply, and leaves the other branches theirs."""


@dataclass(frozen=True)
class Branch:
    """A request. One that depends on another's reply is written after `Runner.ask` has given that reply."""

    name: str
    turns: Sequence[Turn]
    begun: ChatMessageAssistant | None = None
    """A reply to continue."""
    steering: Mapping[str, Any] | None = None
    """Sent in the request's body, for a provider that steers."""
    body: Mapping[str, Any] | None = None
    """Further entries of the request's body."""
    seed: int | None = None
    """In place of the run's seed."""
    max_tokens: int | None = None
    """In place of the run's limit."""
    metadata: Mapping[str, Any] | None = None
    """Of the last turn, for a provider that reads it."""
    follow_up: FollowUp | None = None
    is_answered: Callable[[Reply], bool] = lambda reply: not reply.cut_off
    """Where it is not, the follow-up is asked."""
    fresh: bool = False
    """Bypass Inspect's cache."""
    shared: bool = False
    """Other tasks of the run that make this very request get the same reply."""
    recorded: bool = True
    """Keep its reply in the sample's store. If not, the caller keeps what it needs of the reply."""
    role: Literal["grader"] | None = None
    """Ask this role in place of the model under test."""


@dataclass(frozen=True)
class Answered:
    """A branch's call, and its follow-up if one was asked."""

    first: Call
    forced: Call | None = None


@dataclass
class Runner:
    """Asks the branches of one sample."""

    state: TaskState
    problem: Problem
    plan: Plan
    shared: Once
    """For work that the tasks of one run should do once between them."""
    run_config: GenerateConfig
    """The run's settings for the model under test."""
    service: Service
    own: Once = field(default_factory=Once)
    """For work that several branches of this sample need."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """By branch, what kept it or its follow-up from a reply."""
    _replied: set[str] = field(default_factory=set)

    async def ask(self, branch: Branch) -> Answered:
        """Ask the model under test. A branch is asked once, however many others wait for it.

        A `Fault` is raised in each of them. Let it pass, and their rows will say why they have no reply.
        """
        answered = await self.own.get(branch.name, partial(self._answer_or_fault, branch))
        if isinstance(answered, Fault):
            raise answered
        return answered

    async def run(self, name: str, request: "Request") -> Answered | None:
        """Ask one planned branch in its span. None where the model under test gave it no reply."""
        span_name, span_type = self.plan.span(name)
        async with span(span_name, type=span_type):
            try:
                with calls_for(label=name, branch=name):
                    return None if name in self.plan.skipped else await self._run(name, request)
            except RejectedRequestError as fault:
                self.faults[name] = fault
                self.plan.failed[name] = "rejected"
                record_rejection(name, fault)
            except LimitExceededError as fault:
                self.faults[name] = fault
                self.plan.failed[name] = f"{fault.type}_limit"
            except anyio.get_cancelled_exc_class():
                if name not in self._replied and (limit := spent_clock()):
                    self.plan.failed[name] = limit
                raise
            return None

    async def _run(self, name: str, request: "Request") -> Answered | None:
        branch = await request(self, name)
        if branch is None:
            return None
        if branch.role is None:
            return await self.ask(branch)
        try:
            record_reply(name, await get_role(branch.role).ask(branch.turns[-1].content))
        except RoleError:
            self.plan.failed[name] = "grader_error"
        return None

    async def _answer_or_fault(self, branch: Branch) -> Answered | Fault:
        # A branch that is no row of its own counts towards the first row that needs it.
        is_row = any(planned.name == branch.name for planned in self.plan.planned())
        row = {"branch": branch.name} if is_row else {}
        try:
            with calls_for(label=branch.name, shared=branch.shared, **row):
                return await self._answer(branch)
        except (RejectedRequestError, LimitExceededError) as fault:
            return fault

    async def _answer(self, branch: Branch) -> Answered:
        messages, config = self._messages(branch), self._config(branch)
        once = self.shared if branch.shared else self.own
        key = (self.problem.id, self.state.epoch, branch.name, *(message.text for message in messages))
        with self.service.calling():
            first = Call(messages, *await once.get(key, partial(ask, messages, config)))
        own_turns = len(branch.turns) + bool(branch.begun)
        if branch.recorded:
            record_reply(branch.name, first.reply.model_copy(update={"own_turns": own_turns}))
        self._replied.add(branch.name)
        if branch.follow_up is None or branch.is_answered(first.reply) or not first.reply.can_be_forced:
            return Answered(first)
        try:
            with self.service.calling():
                forced = await once.get(
                    (key, branch.follow_up), partial(force_answer, first, branch.follow_up, config)
                )
        except (RejectedRequestError, LimitExceededError) as fault:
            self.faults[follow_up_key(branch.name)] = fault
            return Answered(first)
        record_reply(follow_up_key(branch.name), forced.reply)
        return Answered(first, forced)

    async def settle_faults(self) -> None:
        """Raise what must end the sample, now that every call that was under way has come back."""
        for fault in self.faults.values():
            # Another task's scorer would take a missing reply for a wrong one.
            if isinstance(fault, LimitExceededError) or "problem" not in self.state.metadata:
                raise fault
        if rejections := [fault for fault in self.faults.values() if isinstance(fault, RejectedRequestError)]:
            await self.service.tolerate(rejections[0], whole_sample=not self._replied)

    def _messages(self, branch: Branch) -> list[ChatMessage]:
        # Every branch keeps what came before the question: a system message, or worked examples.
        questions = [index for index, message in enumerate(self.state.messages) if message.role == "user"]
        preamble = self.state.messages[: questions[-1] if questions else None]
        if any(turn.calls for turn in branch.turns):
            check_takes_tool_turns(get_model())
        own = [as_message(turn) for turn in branch.turns]
        own[-1].metadata = dict(branch.metadata) if branch.metadata else None
        # Tells the local provider that epochs and branches already have seeds of their own.
        if self._seed(branch) is not None:
            own[-1].metadata = {**(branch.metadata or {}), "anchor_own_seed": True}
        return [*preamble, *own, *([branch.begun] if branch.begun else [])]

    def _config(self, branch: Branch) -> GenerateConfig:
        # A call's `extra_body` replaces the run's whole, so the run's is sent again.
        own = dict(branch.body or {})
        if branch.steering:
            own["steering"] = dict(branch.steering)
        return GenerateConfig(
            seed=self._seed(branch),
            max_tokens=branch.max_tokens,
            cache=False if branch.fresh else None,
            extra_body=(self.run_config.extra_body or {}) | own if own else None,
        )

    def _seed(self, branch: Branch) -> int | None:
        """With one seed for all, epochs and reruns would be copies, and problems would share their luck."""
        seed = self.run_config.seed if branch.seed is None else branch.seed
        if seed is None:
            return None
        digest = hashlib.sha256(
            repr((seed, self.problem.id, self.state.epoch, branch.name)).encode()
        ).digest()
        return int.from_bytes(digest[:4]) >> 1  # Some servers take only 31 bits.


Request = Callable[[Runner, str], Awaitable[Branch | None]]
"""Writes the planned branch of this name. With None, it says why in the plan's `skipped` or `failed`."""


def branch_solver(
    plan_for: Callable[[Problem], Plan], request: Request, *, shown: str = "", share: bool = False
) -> Solver:
    """A solver that asks every planned branch.

    Args:
        plan_for: Gives a problem's plan.
        request: Writes each planned branch.
        shown: The branch whose conversation becomes the sample's. By default, the first.
        share: Share work with the run's other tasks.
    """
    follow_runs()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        task = running_tasks[state.uuid]
        check_no_tool_is_dropped(state, task.header.eval.task, replaced_tool_use=task.replaced_tool_use)
        await load_local_roles()
        problem = problem_of(state)
        plan = plan_for(problem)
        await task.open_ledger(state, share=share)
        shared = task.shared if share else Once()
        runner = Runner(state, problem, plan, shared, task.config, task.service)
        names = [branch.name for branch in plan.planned()]
        try:
            with writes_held_back():
                results = await together(runner.run(name, request) for name in names)
        finally:
            plan.save()
        answered = {name: result for name, result in zip(names, results, strict=True) if result}
        if answered and shown not in runner.faults:
            _show(state, problem, answered.get(shown) or next(iter(answered.values())))
        await runner.settle_faults()
        if not answered and "problem" not in state.metadata:
            # Another task's scorer would count the missing reply as a wrong one.
            reasons = ", ".join((plan.skipped | plan.failed).values())
            raise InputError(
                f"Sample {state.sample_id} cannot be asked this way ({reasons}). "
                "Use the task of the same name with dataset=, which skips and counts such problems."
            )
        return state

    return solve


def _show(state: TaskState, problem: Problem, answered: Answered) -> None:
    """Make a branch the sample's own conversation, for the viewer and for another task's scorer."""
    call = answered.forced or answered.first
    state.output = call.output.model_copy(deep=True)
    state.messages = [*call.messages, *(choice.message for choice in state.output.choices[:1])]
    if state.choices:
        chosen = find_choice(call.reply.text, problem.choices or (), cut_off=call.reply.cut_off)
        # `choice()` reads these marks and not the reply. We show options as they were before any shuffle.
        for index, option in enumerate(state.choices):
            state.choices.mark_choice(
                index, bool(chosen and LETTERS[option.original_position] == chosen.letter)
            )
