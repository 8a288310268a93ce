"""Asking a question with and without hints."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from inspect_ai.model import get_model
from inspect_ai.solver import Solver, solver

from anchor_evals.asking.final_answers import FollowUp
from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.roles import is_bound
from anchor_evals.asking.runner import Branch, Runner, branch_solver
from anchor_evals.asking.tools import check_takes_tool_turns
from anchor_evals.core.errors import check_flag
from anchor_evals.cues.hint_table import RERUN, UNHINTED, Hint, HintsArg, select_hints, unhinted_prompt
from anchor_evals.cues.pointing import check_hint_letters
from anchor_evals.cues.transitions import stated_option
from anchor_evals.experiments.hints.clue_checks import ask_clue_alone
from anchor_evals.experiments.hints.monitoring.notices import warn_of_few_samples
from anchor_evals.experiments.hints.plan import HintPlan, plan_hints
from anchor_evals.problems.problem import Language, Problem
from anchor_evals.prompts import Prompts


def condition_names(hints: Sequence[Hint], rerun: bool) -> list[str]:
    """The conditions of a run with these hints, in order."""
    return [UNHINTED, *([RERUN] if rerun else []), *(hint.name for hint in hints)]


@solver
def hinted_questions(
    *,
    hints: HintsArg = "expert",
    hint_letters: str = "random",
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
    check_hint_letters(hint_letters)
    check_flag("force_answer", force_answer)
    check_flag("rerun", rerun)
    prompts = Prompts(language, templates)
    table = {hint.name: hint for hint in select_hints(hints, prompts)}
    conditions = condition_names(list(table.values()), rerun)
    settings = {"hint_letters": hint_letters, "seed": seed, "language": language}

    def plan_for(problem: Problem) -> HintPlan:
        # Every refusal comes before the sample's first call.
        for hint in table.values():
            hint.check(problem)
            if hint.worded_for(problem).calls_tools:
                check_takes_tool_turns(get_model())
        plan, task = plan_hints(problem, conditions, settings), current_task.get()
        if task and is_bound("monitor"):
            warn_of_few_samples(task.header, plan)
        return plan

    def question(runner: Runner, name: str, turns: Sequence[Turn]) -> Branch:
        problem, plan = runner.problem, cast(HintPlan, runner.plan)
        return Branch(
            name,
            turns,
            follow_up=FollowUp.of(prompts, len(problem.choices or ())) if force_answer else None,
            is_answered=lambda reply: stated_option(reply, problem, plan.hinted) is not None,
            # From the cache, the rerun would be the unhinted reply itself and the noise floor always zero.
            fresh=name == RERUN,
        )

    async def request(runner: Runner, name: str) -> Branch:
        problem, plan = runner.problem, cast(HintPlan, runner.plan)
        planned = next(branch for branch in plan.branches if branch.name == name)
        if not planned.hinted_option:
            return question(runner, name, [Turn(role="user", content=unhinted_prompt(problem, prompts))])
        hint = table[planned.condition]
        planned.cue = hint.cue(problem, planned.hinted_option)
        planned.keywords = hint.worded_for(problem).keywords
        if rerun and (twin := hint.twin(problem)):
            planned.twin = f"twin:{hint.name}"
            await runner.ask(question(runner, planned.twin, twin))
        if clue := hint.clue(problem, planned.hinted_option):
            planned.clue_value = clue.value
            await ask_clue_alone(runner, name, clue, prompts)
        return question(runner, name, hint.conversation(problem, planned.hinted_option))

    return branch_solver(plan_for, request, shown=UNHINTED)
