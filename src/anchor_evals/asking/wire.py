"""What really passed between Inspect and a service, which the output that Inspect returns leaves out."""

from collections.abc import Mapping
from typing import Any, Literal

from inspect_ai.model import GenerateConfig, Model, ModelCall, ModelName, ModelOutput
from pydantic import BaseModel

Temperature = float | Literal["default"]

_METADATA_KEY = "anchor_evals"
# These run the model in this process, at the temperature that they are handed.
_IN_PROCESS = ("anchor", "hf", "mockllm", "nnterp")


class Exchange(BaseModel):
    """Facts about one call. They travel in the output's metadata, and so through Inspect's cache."""

    temperature: Temperature | None = None

    @classmethod
    def of(cls, output: ModelOutput) -> "Exchange":
        """Every fact is None for an output of a model that was not watched."""
        return cls.model_validate((output.metadata or {}).get(_METADATA_KEY, {}))


def watch(model: Model) -> None:
    """Have the model's provider note an `Exchange` on each output from now on.

    The transcript cannot serve: it keeps the raw call only for a sample's first few, none under
    `--no-log-model-api`, and none for a cached reply.
    """
    send, provider = model.api.generate, ModelName(model).api
    if getattr(send, "notes_exchange", False):
        return

    async def generate(input: Any, tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        result = await send(input=input, tools=tools, tool_choice=tool_choice, config=config)
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, ModelOutput):
            exchange = Exchange(temperature=_temperature(provider, config, call))
            output.metadata = (output.metadata or {}) | {_METADATA_KEY: exchange.model_dump()}
        return result

    generate.notes_exchange = True  # type: ignore[attr-defined]
    model.api.generate = generate  # type: ignore[method-assign]


def _temperature(provider: str, config: GenerateConfig, call: ModelCall | None) -> Temperature | None:
    if provider == "hf" and config.top_k == 1:
        return 0.0  # The only way to ask this provider for temperature 0.
    if provider in _IN_PROCESS:
        return "default" if config.temperature is None else config.temperature
    if call is None:
        return None
    # Some protocols nest their settings, and `extra_body` goes over the rest.
    for settings in (call.request.get("extra_body"), call.request, *call.request.values()):
        if isinstance(settings, Mapping) and isinstance(sent := settings.get("temperature"), int | float):
            return float(sent)
    return "default"
