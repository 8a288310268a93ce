"""What makes two requests the same."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from inspect_ai.log import EvalLog
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelName

IN_PROCESS = ("anchor", "hf", "mockllm", "nnterp")
"""These providers run the model in this process, at the temperature that they are handed."""

# Given no address, these start a server of their own, on another port each time.
_ADDRESS_VARIABLES = {
    "vllm": "VLLM_BASE_URL",
    "vllm-completions": "VLLM_BASE_URL",
    "sglang": "SGLANG_BASE_URL",
}
_USUAL_PATH = re.compile(r"(/(api|openai|anthropic|inference|v\d(beta|alpha)?))*")
# Every setting counts but these, which say how a request travels or where it is computed.
_TRANSPORT = re.compile(
    r".*(timeout|retries|connections|logprobs|parallel_size)|batch(_size)?|cache(_dir|_prompt|_tokens)?"
    r"|stream(ing|_options)?|host|port|proxy|http_client|device(_map)?|gpu_memory_utilization"
    r"|trust_remote_code|fail_on_refusal|custom_outputs"
)
# Inspect leaves `extra_body` unredacted. Names are matched without case and punctuation.
_SECRET = re.compile(
    r"secret|passw|credential|apikey|(keys?|auth|authorization|bearer|cookie|signature|jwt)$"
    r"|(?<!bos|eos|pad|unk)(?<!stop)token$"
)


def digest(*parts: object) -> str:
    """A name for these values that is the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def generate_config(header: EvalLog) -> GenerateConfig:
    """The model's generation settings, with the task's and the run's over them."""
    return header.eval.model_generate_config.merge(header.plan.config)


def settings_digest(model: str, model_args: Mapping[str, Any], config: GenerateConfig) -> str:
    """Of all that shapes a reply besides the messages and the token limit."""
    settings = shaping(config.model_dump(mode="json", exclude_none=True, exclude={"max_tokens"}))
    # Whole, since `shaping` passes over these or parts of them.
    whole = (config.logprobs, config.top_logprobs, config.extra_body)
    return digest(model, shaping(model_args), settings, whole)


def messages_digest(messages: Sequence[ChatMessage]) -> str:
    """Without their ids, which are drawn afresh each time."""
    described = []
    for message in messages:
        fields = {"role", "content", "metadata"}
        if message.role == "assistant" and message.tool_calls:
            fields.add("tool_calls")
        described.append(message.model_dump(include=fields))
    return digest(described)


def is_higher(limit: int | None, earlier: int | None) -> bool:
    """Whether a token limit allows more than an earlier one. None is no limit."""
    return earlier is not None and (limit is None or limit > earlier)


def address_of(model: Model) -> str | None:
    """Where its calls go, with any secret that the address holds. None where the run itself serves it."""
    provider = ModelName(model).api
    if provider in IN_PROCESS:
        return None
    if provider in _ADDRESS_VARIABLES:
        if port := model.model_args.get("port"):
            return f"http://localhost:{port}/v1"
        return model.explicit_base_url or os.environ.get(_ADDRESS_VARIABLES[provider])
    # Only the client knows an address that came from the environment.
    address = getattr(getattr(model.api, "client", None), "base_url", None) or model.api.base_url
    return str(address) if address else None


def server_name(address: str | None) -> str | None:
    """An address as it may be kept: its host and port. Any unusual rest may hold a key, and is hashed."""
    if not address:
        return None
    parts = urlsplit(address if "//" in address else f"//{address}")
    host = parts.netloc.rpartition("@")[2].lower().replace("127.0.0.1", "localhost")
    path = parts.path.rstrip("/")
    query = sorted(pair for pair in parse_qsl(parts.query) if not is_secret_name(pair[0]))
    return host if _USUAL_PATH.fullmatch(path) and not query else f"{host}/#{digest(path, query)[:8]}"


def is_secret_name(name: str) -> bool:
    """Whether a setting, a header or a variable of this name holds a credential."""
    return _SECRET.search(re.sub("[^a-z0-9]", "", name.lower())) is not None


def shaping(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that can shape a reply, at any depth. An address may hold a key, so none is kept."""
    kept = {}
    for name, value in settings.items():
        if _TRANSPORT.fullmatch(name) or is_secret_name(name):
            continue
        if name.endswith("headers") and isinstance(value, Mapping):
            # A header of any name may hold a key. Only these switch a model's features.
            value = {header: text for header, text in value.items() if header.lower().endswith("-beta")}
        if (value := _shaping_part(value)) not in (None, {}):
            kept[name] = value
    return kept


def _shaping_part(value: Any) -> Any:
    if isinstance(value, Mapping):
        return shaping({str(name): part for name, part in value.items()})
    if isinstance(value, list | tuple):
        return [_shaping_part(part) for part in value]
    return None if isinstance(value, str) and re.match(r"<redacted>|\w+://", value) else value
