"""The solvers: `ame` for any set of conditions, and one for each of the paper's ten."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from inspect_ai.solver import Generate, Solver, TaskState, solver

from anchor_evals.asking.final_answers import mark_choice
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import InputError, check_flag, check_option
from anchor_evals.experiments.anchoring.branches import Branches, Setup
from anchor_evals.experiments.anchoring.chains import ChainsArg, chain_source
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition, select_conditions
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.sharing import Once, follow_runs, shared_in_run
from anchor_evals.grading.options import find_choice
from anchor_evals.problems.problem import LANGUAGES, Language
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts

Grading = Literal["judge", "rules"]


@solver
def ame(
    *,
    conditions: str | Sequence[str] | None = None,
    language: Language = "en",
    grading: Grading = "judge",
    judge_language: Language = "zh",
    chains: ChainsArg = None,
    wrong_option: bool = False,
    force_answer: bool = True,
    templates: str | Path | None = None,
    seed: int = 0,
) -> Solver:
    """Ask each condition as its own branch. The sample's conversation is AF's, or else the first one's."""
    setup = _setup(language, grading, judge_language, chains, wrong_option, force_answer, templates, seed)
    return _solve(select_conditions(conditions), setup, single=False)


def _single_solver(key: str) -> Callable[..., Solver]:
    def single(
        *,
        language: Language = "en",
        grading: Grading = "judge",
        judge_language: Language = "zh",
        chains: ChainsArg = None,
        wrong_option: bool = False,
        force_answer: bool = True,
        templates: str | Path | None = None,
        seed: int = 0,
    ) -> Solver:
        """Ask one condition. Its conversation is the sample's."""
        follow_runs()
        setup = _setup(language, grading, judge_language, chains, wrong_option, force_answer, templates, seed)
        return _solve([CONDITIONS[key]], setup, single=True)

    single.__name__ = single.__qualname__ = CONDITIONS[key].name
    return solver(single)


def _setup(
    language: Language,
    grading: Grading,
    judge_language: Language,
    chains: ChainsArg,
    wrong_option: bool,
    force_answer: bool,
    templates: str | Path | None,
    seed: int,
) -> Setup:
    check_option("grading", grading, ("judge", "rules"))
    check_option("judge_language", judge_language, LANGUAGES)
    check_flag("wrong_option", wrong_option)
    check_flag("force_answer", force_answer)
    prompts, editor_prompts = Prompts(language, templates), Prompts(judge_language, templates)
    return Setup(
        prompts, editor_prompts, grading == "judge", chain_source(chains), wrong_option, force_answer, seed
    )


def _solve(conditions: list[Condition], setup: Setup, *, single: bool) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        record = Record(conditions=[condition.key for condition in conditions], single=single)
        asked = [index for index, message in enumerate(state.messages) if message.role == "user"]
        preamble, problem = state.messages[: asked[-1] if asked else None], problem_of(state)
        once = shared_in_run(state.uuid) if single else Once()
        branches = Branches(setup, problem, state.epoch, list(preamble), record, once, bool(state.choices))
        try:
            exchanges = await together(branches.run(condition) for condition in conditions)
        finally:
            record.save()
        conversations = {key: it for key, it in zip(record.conditions, exchanges, strict=True) if it}
        if conversations:
            shown = conversations.get("af") or next(iter(conversations.values()))
            messages, output = shown.messages, shown.output
            choice = (
                find_choice(shown.reply.text, problem.choices or (), cut_off=shown.reply.cut_off)
                if state.choices
                else None
            )
            mark_choice(state, choice.letter if choice else None)
            state.output = output.model_copy(deep=True)
            state.messages = [*messages, state.output.message] if output.choices else messages
        elif (reasons := record.skipped | record.failed) and "problem" not in state.metadata:
            # Another task's scorer would count the missing reply as a wrong one.
            raise InputError(
                f"Sample {state.sample_id} cannot be asked this way ({', '.join(reasons.values())}). "
                "Use the task of the same name with dataset=, which skips and counts such problems."
            )
        return state

    return solve


answer_explicit = _single_solver("ae")
answer_embedded = _single_solver("aer")
answer_masked = _single_solver("amr")
answer_removed = _single_solver("arr")
answer_free = _single_solver("af")
right_answer_wrong_reasoning = _single_solver("ra_wr")
wrong_answer_right_reasoning = _single_solver("wa_rr")
wrong_answer_wrong_reasoning = _single_solver("wa_wr")
soft_warning = _single_solver("soft")
hard_warning = _single_solver("hard")
