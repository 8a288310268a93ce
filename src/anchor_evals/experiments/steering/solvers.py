"""Asking a problem under every arm."""

from functools import partial
from typing import TYPE_CHECKING, Any, cast

from inspect_ai.model import ModelName, get_model
from inspect_ai.solver import Solver, solver

from anchor_evals.asking.final_answers import FollowUp
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.runner import Branch, Runner, branch_solver
from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import text_hash
from anchor_evals.cues.transitions import stated_option
from anchor_evals.experiments.steering.plan import (
    NO_CUE,
    PLAIN,
    PROBE,
    SteeringPlan,
    arms_of,
    as_asked,
    plan_arms,
)

if TYPE_CHECKING:
    from anchor_evals.engine.provider import AnchorAPI
    from anchor_evals.engine.steering import Steering
    from anchor_evals.probes.saved import Probe

_NEUTRAL_TOKENS = 32


@solver
def steered_questions(arguments: dict[str, Any]) -> Solver:
    """Ask each problem plainly and under every steering. `arguments` are the fields of `Setup`."""
    from anchor_evals.experiments.steering.setup import Setup

    setup = Setup(**arguments)
    settings, neutral_prompts = setup.settings, setup.prompts.render("neutral_prompts").splitlines()
    neutral_prompts = [line for line in neutral_prompts if line.strip()]
    if not neutral_prompts:
        raise InputError("neutral_prompts.txt is empty. Give it a prompt on each line.")
    arms = {arm.name: arm for arm in arms_of(settings)}

    async def request(runner: Runner, name: str) -> Branch:
        await runner.own.get("the model's check", partial(_check_model, setup.saved))
        plan, arm = cast(SteeringPlan, runner.plan), arms[name]
        problem, wrong_answer = as_asked(runner.problem, plan.cue), cast(str, plan.wrong_answer)
        steering = setup.steering(arm, wrong_answer) if arm.dose else None
        if steering and arm.direction == PROBE and not arm.uncued:
            neutral = neutral_prompts[int(text_hash(problem.id), 16) % len(neutral_prompts)]
            measure = partial(_kl_from_plain, runner, f"kl:{name}", neutral, steering)
            plan.kl[name] = await runner.shared.get(("kl", neutral, steering.digest), measure)
        return Branch(
            name,
            setup.questions.turns(problem, None if arm.uncued or plan.cue == NO_CUE else wrong_answer),
            steering=steering.as_request() if steering else None,
            follow_up=FollowUp.of(setup.prompts, len(problem.choices or ())),
            is_answered=lambda reply: stated_option(reply, problem, [wrong_answer]) is not None,
        )

    plan_for = partial(plan_arms, conditions=list(arms), settings=settings)
    return branch_solver(plan_for, request, shown=PLAIN, share=True)


async def _check_model(probe: "Probe") -> None:
    model = get_model()
    if ModelName(model).api != "anchor":
        # A server would ignore the steering, and the run would look like a null result.
        raise InputError(f"{model} cannot be steered. Use the probe's own: --model anchor/{probe.card.model}")
    api = cast("AnchorAPI", model.api)
    await api.load()
    probe.check_model(api.engine.name, api.engine.revision, "this run")


async def _kl_from_plain(runner: Runner, name: str, prompt: str, steering: "Steering") -> float:
    turns, request = [Turn(role="user", content=prompt)], steering.as_request(measure_kl=True)
    answered = await runner.ask(Branch(name, turns, steering=request, max_tokens=_NEUTRAL_TOKENS))
    return float((answered.first.output.metadata or {})["kl_from_plain"])
