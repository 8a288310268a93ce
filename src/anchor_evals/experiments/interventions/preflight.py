"""What must hold of the model and its settings before the first chain is paid for."""

from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from inspect_ai.model import GenerateConfig, ModelName, get_model

from anchor_evals.asking.faults import RejectedRequestError, Service
from anchor_evals.asking.hooks import Once, running_tasks
from anchor_evals.asking.roles import is_bound
from anchor_evals.asking.runner import Runner
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.interventions import RESAMPLE
from anchor_evals.experiments.interventions.nonce import Checked, check_route, check_thinking
from anchor_evals.experiments.interventions.routes import LocalRoute, QuotedRoute, RawRoute, Route, route_for
from anchor_evals.experiments.interventions.settings import CutSettings


@dataclass(frozen=True)
class Endpoint:
    """The model under test, and how it continues a reply."""

    route: Route
    thinks: bool = False
    untested: Once | None = None
    """Where a test in thinking is kept, for a server that has had none yet."""

    async def require_thinking(self) -> None:
        """A model that answered the plain question at once may still think about a real one."""
        if self.untested:
            _passed(await self.untested.get("continues thinking", partial(check_thinking, self.route)))


async def open_endpoint(settings: CutSettings, runner: Runner) -> Endpoint:
    """Refuse a run that would not measure what it claims to. A server is tested once for the whole run."""
    config = running_tasks[runner.state.uuid].config
    if settings.continuations > 1 and config.temperature == 0:
        raise InputError("At temperature 0, several continuations would be copies. Add --temperature 0.7.")
    if RESAMPLE in runner.plan.conditions and (not config.temperature or config.top_k == 1):
        raise InputError(
            "At temperature 0 or with --top-k 1, every draw of resample would be the same. "
            "Add --temperature 0.6 --top-p 0.95, and leave out --top-k 1."
        )
    if settings.quoted:
        return Endpoint(QuotedRoute(settings.prompts))
    route = route_for(ModelName(get_model()).api, settings.chat_template, config)
    _check_settings(settings, route, config)
    if isinstance(route, LocalRoute):
        return Endpoint(route)
    check = partial(_check_server, route, runner.service)
    found = _passed(await runner.shared.get(("continues", settings.chat_template), check))
    return Endpoint(route, found.thinks, None if found.thinks else runner.shared)


async def _check_server(route: Route, service: Service) -> Checked:
    try:
        with service.calling():
            return await check_route(route)
    except RejectedRequestError as error:
        mend = "take prompts as token ids" if isinstance(route, RawRoute) else "take the run's settings"
        return Checked(f"{get_model()} rejected a plain question ({error}). The server must {mend}.")


def _check_settings(settings: CutSettings, route: Route, config: GenerateConfig) -> None:
    if settings.saved_probe:
        if not isinstance(route, LocalRoute):
            raise InputError("A probe reads the model's activations. Use --model anchor/MODEL, or no probe.")
        engine = cast(Any, get_model().api).engine
        settings.saved_probe.check_model(engine.name, engine.revision, "this run")
    if isinstance(route, LocalRoute) and config.reasoning_history == "none":
        raise InputError("--reasoning-history none would drop the begun thinking. Leave it out.")
    if isinstance(route, RawRoute) and config.system_message:
        raise InputError("A raw prompt cannot take --system-message. Put its words in your own templates.")
    if isinstance(route, RawRoute) and settings.grading == "judge" and not is_bound("grader"):
        raise InputError(
            "A model that takes raw prompts cannot edit or grade. "
            "Bind another with --model-role grader=MODEL, or use -T grading=rules."
        )


def _passed(found: Checked) -> Checked:
    if found.refusal:
        raise InputError(found.refusal)
    return found
