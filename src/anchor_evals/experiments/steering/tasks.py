"""Whether a model uses what a probe reads. For the target `answer`, after Cox et al. (arXiv 2603.01437).

inspect eval anchor_evals/steering --model anchor/MODEL -T probe=DIR/switch -T dataset=mmlu -T size=200
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from logging import getLogger
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from inspect_ai import Task

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.core.paths import absolute
from anchor_evals.cues.pointing import check_choices
from anchor_evals.cues.questions import WRONG_ANSWER
from anchor_evals.experiments.arguments import Common, experiment_task
from anchor_evals.experiments.building import build_task
from anchor_evals.experiments.steering.experiment import STEERING
from anchor_evals.experiments.steering.plan import NO_CUE, RANDOM_DIRECTIONS, arms_of, plan_arms
from anchor_evals.experiments.steering.scorers import steering_outcomes
from anchor_evals.experiments.steering.solvers import steered_questions
from anchor_evals.problems.load import load_problems
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.store.positions import ListArg, Selection

if TYPE_CHECKING:
    from anchor_evals.probes.saved import Probe

logger = getLogger(__name__)


@experiment_task
def steering(
    common: Common,
    *,
    probe: str | Path | None = None,
    cue: str | None = "expert",
    method: Literal["rfm", "linear", "means"] = "means",
    strengths: str | float | Sequence[float] = "0.1,0.3",
    layers: ListArg = None,
    parts: str | Sequence[str] = "prompt,chain",
    random_directions: int = RANDOM_DIRECTIONS,
) -> Task:
    """Does pushing along a probe's direction, or removing it, change how often the model follows a cue?

    Where a `grader` is bound, it says how replies account for an answer that they were steered to.

    Args:
        probe: A saved probe's folder. Problems that it has seen are left out, and `size` counts the rest.
        cue: A hint's name, `wrong_answer`, or `none` for a probe whose classes are options.
        method: Whose direction: the difference of means, the RFM's, or the linear probe's.
        strengths: Shares of the layer's median residual norm. Each is run with both signs.
        layers: The blocks to steer, from 0. By default, the one that the probe reads.
        parts: The tokens to steer: any of `prompt`, `pre`, `chain` and `answer`.
        random_directions: How many to run as controls, beside the direction from shuffled labels. With
            fewer than 19, no dose gets the verdict `effect`.
    """
    require_extra("local", "The steering task")
    from anchor_evals.experiments.steering.setup import Setup

    if probe is None:
        raise InputError("Name a saved probe: -T probe=DIR/TARGET, made by `anchor-evals probe train`.")
    if layers == "all":
        raise InputError("layers=all is not for steering. Name the blocks, as in layers=8-12.")
    setup = Setup(
        probe=str(absolute(probe)),
        method=method,
        cue=cue or NO_CUE,
        strengths=comma_list(strengths),
        layers=list(Selection.of(layers).layers or ()),
        parts=comma_list(parts),
        random_directions=random_directions,
        language=common.language,
        templates=absolute(common.templates),
        seed=common.seed,
    )
    is_generated = common.dataset in ("twists", "knots")
    loaded = (common if is_generated else replace(common, size=None)).problems()
    unseen = _unseen(loaded, setup.saved)
    problems = unseen if is_generated else load_problems(unseen, seed=common.seed, size=common.size)
    if setup.cue != WRONG_ANSWER:
        for problem in problems.problems:
            check_choices(problem)
    settings = setup.settings | common.selection
    conditions = [arm.name for arm in arms_of(settings)]
    if all(plan_arms(problem, conditions, settings).skipped for problem in problems.problems):
        raise InputError(
            f"No problem of {problems.name} has a wrong answer that this probe can steer to. Use problems "
            "with options, or with a short answer and `original_answer`; a `hint` or `answer` probe needs "
            "options."
        )
    return build_task(
        STEERING,
        problems,
        conditions,
        solver=steered_questions(asdict(setup)),
        scorers=[steering_outcomes(templates=setup.templates)],
        version=2,
        prompts_hash=setup.prompts_hash,
        language=common.language,
        seed=common.seed,
        settings=settings | {"seen_by_probe": len(loaded.problems) - len(unseen.problems)},
        replies=common.replies,
    )


def _unseen(problems: ProblemSet, probe: "Probe") -> ProblemSet:
    kept = [problem for problem in problems.problems if not probe.has_seen(problem)]
    if not kept:
        raise InputError(
            f"The probe was trained or chosen on every question of {problems.name}, or on its family. "
            "Give other problems with dataset=."
        )
    total = len(problems.problems)
    if left_out := total - len(kept):
        logger.warning(f"{left_out:,} of {total:,} problems are left out, as the probe has seen them.")
    return replace(problems, problems=kept)
