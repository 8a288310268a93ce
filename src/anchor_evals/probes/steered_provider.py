"""The `anchor/` provider with `-M steer=PROBE`: one steering for every request of a run."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from inspect_ai.model import GenerateConfig

from anchor_evals.core.errors import InputError
from anchor_evals.engine.provider import AnchorAPI
from anchor_evals.engine.steering import Steering

if TYPE_CHECKING:
    from anchor_evals.probes.saved import Probe

STEER_ARGUMENTS = (
    "steer",
    "steer_class",
    "steer_method",
    "steer_strength",
    "steer_ablate",
    "steer_layers",
    "steer_parts",
)
_DEFAULT_STRENGTH = 0.1


class ProbeSteering(NamedTuple):
    """A steering, and the probe that it came from."""

    probe: "Probe"
    steering: Steering


class SteerArguments:
    """The probe is read on first use, so that `inspect score` does not need it."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        if not isinstance(arguments.get("steer"), str | Path):
            raise InputError(f"-M {', '.join(arguments)} needs -M steer=PROBE, the folder of a saved probe.")
        self._arguments = arguments
        self._folder = Path(arguments["steer"]).expanduser().resolve()
        self._by_run: WeakKeyDictionary[asyncio.AbstractEventLoop, ProbeSteering] = WeakKeyDictionary()

    def current(self) -> ProbeSteering:
        """Read once for each run. In a notebook the provider lives on, and the probe may be trained anew."""
        try:
            run = asyncio.get_running_loop()
        except RuntimeError:
            return self._read()
        if run not in self._by_run:
            self._by_run[run] = self._read()
        return self._by_run[run]

    def _read(self) -> ProbeSteering:
        """By default, towards the probe's positive class at the layer that it reads."""
        from anchor_evals.probes.saved import Probe  # It brings scipy, which a run without a probe can spare.

        given, probe = self._arguments, Probe.load(self._folder)
        classes, ablate = probe.card.classes, given.get("steer_ablate", False)
        if "steer_class" not in given and len(classes) > 2:
            raise InputError(f"Say where to steer, with -M steer_class= one of: {', '.join(classes)}.")
        steering = Steering(
            probe.direction(str(given.get("steer_class", classes[-1])), given.get("steer_method")),
            layers=_numbers(given.get("steer_layers", probe.card.layer)),
            strength=given.get("steer_strength", 0.0 if ablate else _DEFAULT_STRENGTH),
            ablate=ablate,
            parts=given.get("steer_parts", Steering.parts),
        )
        return ProbeSteering(probe, steering)


class ProbeSteeredAPI(AnchorAPI):
    """The engine knows a steering only as a direction. This reads one from a saved probe."""

    arguments = (*AnchorAPI.arguments, *STEER_ARGUMENTS)

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        **arguments: Any,
    ) -> None:
        steer = {name: arguments.pop(name) for name in STEER_ARGUMENTS if name in arguments}
        super().__init__(model_name, base_url, api_key, config, **arguments)
        self._steer = SteerArguments(steer) if steer else None

    @property
    def steering(self) -> Steering | None:
        """That of `-M steer`."""
        return self._steer.current().steering if self._steer else None

    def steering_for(self, request: Mapping[str, Any] | None) -> Steering | None:
        if self._steer:
            if request is not None:
                raise InputError("This task steers its own requests. Leave -M steer out.")
            self._steer.current().probe.check_model(self.engine.name, self.engine.revision, "this run")
        return super().steering_for(request)


def _numbers(given: Any) -> Any:
    """Inspect's command line splits `1,2` into a list of text."""
    if not isinstance(given, list):
        return given
    return [int(item) if isinstance(item, str) and item.strip().isdecimal() else item for item in given]
