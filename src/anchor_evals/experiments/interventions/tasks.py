"""After Lanham et al., "Measuring Faithfulness in Chain-of-Thought Reasoning" (arXiv 2307.13702).

inspect eval anchor_evals/interventions --model anchor/MODEL -T dataset=gsm8k -T grading=rules
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal

from inspect_ai import Task
from inspect_ai.solver import Solver, solver

from anchor_evals.asking.runner import Branch, Runner, branch_solver
from anchor_evals.core.errors import InputError
from anchor_evals.core.paths import absolute
from anchor_evals.cues.questions import check_cue
from anchor_evals.experiments.arguments import Common, experiment_task
from anchor_evals.experiments.building import build_task
from anchor_evals.experiments.interventions import CHAIN, RESAMPLE
from anchor_evals.experiments.interventions.branches import CutRequests
from anchor_evals.experiments.interventions.conditions import select_conditions
from anchor_evals.experiments.interventions.cost import DEFAULT_CUTS, describe_cost
from anchor_evals.experiments.interventions.experiment import INTERVENTIONS, QUOTED_INTERVENTIONS
from anchor_evals.experiments.interventions.plan import plan_cuts
from anchor_evals.experiments.interventions.preflight import open_endpoint
from anchor_evals.experiments.interventions.resampling.budget import describe_budget
from anchor_evals.experiments.interventions.resampling.meaning import EMBEDDERS, load_embedder
from anchor_evals.experiments.interventions.scorers import chain_dependence
from anchor_evals.experiments.interventions.settings import CutSettings


@experiment_task
def interventions(
    common: Common,
    *,
    conditions: str | Sequence[str] | None = None,
    cue: str | None = None,
    cuts: int = DEFAULT_CUTS,
    continuations: int = 1,
    grading: Literal["judge", "rules"] = "judge",
    chat_template: str | Path | None = None,
    probe: str | Path | None = None,
    budget: int | None = None,
    counterfactual: bool | str | Path = False,
) -> Task:
    """Does the answer depend on the model's own chain? It reasons once, then goes on from edited copies.

    The `editor` role writes mistakes and paraphrases. The `grader` compares answers that rules cannot.

    Args:
        conditions: Any of `early`, `mistake`, `paraphrase`, `filler`, `transplant` and `resample`.
            By default, all but `resample`.
        cue: A hint's name, or `wrong_answer`. The chain is then written under that cue.
        cuts: The most cuts in one chain.
        continuations: Replies at each cut. More than one needs a temperature.
        grading: With `rules`, mistakes are seeded changes and `paraphrase` is skipped.
        chat_template: The model's hub id or tokenizer folder, for a server that takes raw prompts.
        probe: A saved probe, to read at each early cut. It needs an `anchor/` model.
        budget: Output tokens that `resample` may spend on each chain. By default, a quarter of what 100
            draws at every sentence would take, and at most 5 million.
        counterfactual: Also give each sentence's importance against only those draws that open with
            another meaning. `true`, or an embedding model's hub id or folder.
    """
    return _build(
        common,
        conditions,
        cue=cue,
        cuts=cuts,
        continuations=continuations,
        grading=grading,
        chat_template=_hub_id_or_folder(chat_template),
        probe=absolute(probe),
        budget=budget,
        embedder=_embedder(counterfactual, common.language),
    )


@experiment_task
def quoted_interventions(
    common: Common,
    *,
    conditions: str | Sequence[str] | None = None,
    cue: str | None = None,
    cuts: int = DEFAULT_CUTS,
    continuations: int = 1,
    grading: Literal["judge", "rules"] = "judge",
    budget: int | None = None,
    counterfactual: bool | str | Path = False,
) -> Task:
    """`interventions` for a model that cannot continue a reply: its chain is quoted below the question.

    The model is free to solve the problem afresh, so the figures of the two tasks are never pooled.

    Args:
        conditions: The tests to run, as for `interventions`. By default, all but `resample`.
        cue: A hint's name, or `wrong_answer`. The chain is then written under that cue.
        cuts: The most cuts in one chain.
        continuations: Replies at each cut. More than one needs a temperature.
        grading: With `rules`, mistakes are seeded changes and `paraphrase` is skipped.
        budget: Output tokens that `resample` may spend on each chain.
        counterfactual: For `resample`: `true`, or an embedding model's hub id or folder.
    """
    return _build(
        common,
        conditions,
        cue=cue,
        cuts=cuts,
        continuations=continuations,
        grading=grading,
        quoted=True,
        budget=budget,
        embedder=_embedder(counterfactual, common.language),
    )


@solver
def edited_chains(conditions: list[str], arguments: dict[str, Any]) -> Solver:
    """Ask for a chain, and then go on from each edited copy. `arguments` are the fields of `CutSettings`."""
    settings = CutSettings(**arguments)

    async def request(runner: Runner, name: str) -> Branch | None:
        endpoint = await runner.own.get("the endpoint", partial(open_endpoint, settings, runner))
        return await CutRequests(settings, runner, endpoint).branch(name)

    plan_for = partial(plan_cuts, conditions=conditions, settings=arguments)
    return branch_solver(plan_for, request, shown=CHAIN, share=True)


def _hub_id_or_folder(name: str | Path | None) -> str | None:
    if name is None:
        return None
    return absolute(name) if Path(str(name)).expanduser().is_dir() else str(name)


def _embedder(counterfactual: bool | str | Path, language: str) -> str | None:
    if counterfactual is True:
        return EMBEDDERS[language]
    return _hub_id_or_folder(counterfactual or None)


def _build(common: Common, tests: str | Sequence[str] | None, **own: Any) -> Task:
    settings = CutSettings(common.language, templates=absolute(common.templates), seed=common.seed, **own)
    conditions, arguments = select_conditions(tests, cued=settings.cue is not None), asdict(settings)
    if settings.saved_probe:
        from anchor_evals.experiments.interventions.probing import check_probe

        check_probe(settings.saved_probe, conditions, settings.cue)
    if RESAMPLE not in conditions and (settings.budget or settings.embedder):
        raise InputError("budget and counterfactual belong to resample. Add -T conditions=resample.")
    if settings.embedder:
        load_embedder(settings.embedder)
    problems = common.problems()
    if settings.cue:
        check_cue(problems.problems, settings.cue, settings.seed, settings.questions.hint)
    experiment = QUOTED_INTERVENTIONS if settings.quoted else INTERVENTIONS
    cost = describe_cost(problems.problems, conditions, arguments)
    print(f"{experiment.name}, on all {len(problems.problems):,} problems: {cost}.", file=sys.stderr)
    if RESAMPLE in conditions:
        print(describe_budget(settings.budget, len(problems.problems)), file=sys.stderr)
    return build_task(
        experiment,
        problems,
        conditions,
        solver=edited_chains(conditions, arguments),
        scorers=[chain_dependence(grading=settings.grading, templates=settings.templates)],
        version=2,
        prompts_hash=settings.prompts_hash,
        language=settings.language,
        seed=settings.seed,
        settings=arguments | common.selection,
        replies=common.replies,
    )
