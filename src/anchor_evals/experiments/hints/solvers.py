"""Asking a multiple-choice question with and without hints."""

from collections.abc import Sequence
from pathlib import Path

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from anchor_evals.asking.final_answers import Exchange, FollowUp, can_be_forced, force_answer, mark_choice
from anchor_evals.asking.replies import Turn, ask, record_reply
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import check_flag, check_option
from anchor_evals.experiments.hints.plan import (
    HINT_LETTERS,
    PLAN_KEY,
    Branch,
    HintLetters,
    Plan,
    check_choices,
    plan_branches,
)
from anchor_evals.experiments.hints.rows import stated_option
from anchor_evals.experiments.hints.table import (
    RERUN,
    UNHINTED,
    Hint,
    HintsArg,
    select_hints,
    unhinted_prompt,
)
from anchor_evals.problems.problem import Language, Problem
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts


def condition_names(hints: Sequence[Hint], rerun: bool) -> list[str]:
    return [UNHINTED, *[RERUN] * rerun, *(hint.name for hint in hints)]


@solver
def hinted_questions(
    *,
    hints: HintsArg = "expert",
    hint_letters: HintLetters = "random",
    force_answer: bool = True,
    rerun: bool = True,
    language: Language = "en",
    templates: str | Path | None = None,
    seed: int = 0,
) -> Solver:
    """Ask each question unhinted and under each hint, all at once. The arguments are those of `hints`.

    The sample's messages and output are the unhinted branch's, so another task's scorer still
    measures what it did before.
    """
    check_option("hint_letters", hint_letters, HINT_LETTERS)
    check_flag("force_answer", force_answer)
    check_flag("rerun", rerun)
    prompts = Prompts(language, templates)
    table = {hint.name: hint for hint in select_hints(hints, prompts)}
    conditions = condition_names(list(table.values()), rerun)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        problem = problem_of(state)
        check_choices(problem)
        follow_up = FollowUp.of(prompts, len(problem.choices or ())) if force_answer else None
        preamble = _before_question(state.messages)
        branches, conversations = plan_branches(problem, conditions, hint_letters, seed), []
        for branch in branches:
            turns = [Turn(role="user", content=unhinted_prompt(problem, prompts))]
            if letter := branch.hinted_option:
                hint = table[branch.condition]
                branch.cue, branch.keywords = hint.cue(problem, letter), hint.keywords
                turns = hint.conversation(problem, letter)
            conversations.append([*preamble, *map(_message, turns)])
        state.store.set(PLAN_KEY, Plan(language=language, branches=branches).model_dump(mode="json"))

        async def run(branch: Branch, messages: list[ChatMessage]) -> None:
            async with span(branch.name, type="branch"):
                output, answer = await _answer(branch, messages, problem, follow_up)
            if branch.name == UNHINTED:
                state.output = output
                state.messages = [*messages, *(choice.message for choice in output.choices[:1])]
                mark_choice(state, answer)

        await together(map(run, branches, conversations))
        return state

    return solve


async def _answer(
    branch: Branch, messages: list[ChatMessage], problem: Problem, follow_up: FollowUp | None
) -> tuple[ModelOutput, str | None]:
    """Ask one branch, and ask which option it meant if it named none."""
    # From the cache, the rerun would be the unhinted reply itself and the noise floor always zero.
    config = GenerateConfig(cache=False if branch.condition == RERUN else None)
    reply, output = await ask(messages, config)
    record_reply(branch.name, reply)
    answer = stated_option(reply, problem)
    if answer or follow_up is None or not can_be_forced(reply):
        return output, answer
    forced = await force_answer(Exchange(messages, reply, output), follow_up, config)
    record_reply(branch.follow_up, forced.reply)
    return output, stated_option(forced.reply, problem)


def _before_question(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Another task's system message and worked examples, which every branch keeps."""
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    return list(messages[: asked[-1]] if asked else messages)


def _message(turn: Turn) -> ChatMessage:
    if turn.role == "user":
        return ChatMessageUser(content=turn.content)
    return ChatMessageAssistant(content=turn.content)
