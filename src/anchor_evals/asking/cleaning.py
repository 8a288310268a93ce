"""Taking out of a service's words what must not be kept: the user's keys, and halves of characters."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig, Model, ModelCall, ModelOutput

from anchor_evals.asking.requests import address_of, is_secret_name

_TEXT_FIELDS = {"text": ("text",), "reasoning": ("reasoning", "summary")}
_MASK = "<redacted>"
# A local server's key is often a plain word, such as `EMPTY` or `not-needed`, which a reply may hold too.
_SHORTEST_IN_ERRORS, _SHORTEST_IN_REPLIES = 6, 16


def secrets_of(model: Model, config: GenerateConfig) -> list[str]:
    """Whatever a call sends to prove who makes it, longest first."""
    client = getattr(model.api, "client", None)
    address = urlsplit(address_of(model) or "")
    found = [
        model.api.api_key,
        getattr(client, "api_key", None),
        getattr(client, "auth_token", None),
        address.password or address.username,
    ]
    for settings in (
        model.model_args,
        config.extra_headers,
        config.extra_body,
        dict(parse_qsl(address.query)),
    ):
        found += _secret_values(settings or {})
    # A header's value may begin with a word such as `Bearer`.
    words = {secret.split()[-1] for secret in found if isinstance(secret, str) and secret.strip()}
    forms = words | {quote(word, safe="") for word in words}
    return sorted((form for form in forms if len(form) >= _SHORTEST_IN_ERRORS), key=len, reverse=True)


def _secret_values(settings: Mapping[Any, Any]) -> Iterator[Any]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secret_values(value)
        elif is_secret_name(str(name)):
            yield value


def without_known_keys(text: str) -> str:
    """Mask the keys that the environment holds, in a text whose own call is long over."""
    keys = [value for value in _secret_values(os.environ) if len(value) >= _SHORTEST_IN_REPLIES]
    return str(_masked(text, keys))


def clean_error(error: BaseException, call: ModelCall | None, secrets: Sequence[str]) -> None:
    """Mask the secrets in an error and its causes, and in the call that Inspect is about to log with it."""
    cleaned: list[BaseException] = []
    waiting: list[BaseException | None] = [error]
    while waiting:
        cause = waiting.pop()
        if cause is None or cause in cleaned:
            continue
        cleaned.append(cause)
        cause.args = tuple(_masked(argument, secrets) for argument in cause.args)
        vars(cause).update({name: _masked(value, secrets) for name, value in vars(cause).items()})
        waiting += [cause.__cause__, cause.__context__, *getattr(cause, "exceptions", ())]
    # A provider that raises has left its call in the transcript's pending event.
    pending = [event for event in transcript().history.resident_events if event.pending]
    for logged in (call, *(event.call for event in pending if event.event == "model")):
        if logged:
            logged.response = _masked(logged.response, secrets)


def clean_output(output: ModelOutput, call: ModelCall | None, secrets: Sequence[str]) -> None:
    """Mask the secrets in a reply, which may be an error in disguise, and mend its broken characters."""
    if not (output.error or (call and call.error)):
        secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_IN_REPLIES]
    mask = partial(_masked, secrets=secrets)
    _rewrite_text(output, lambda text: mask(_whole(text)))
    output.error = mask(output.error)
    for choice in output.choices:
        if choice.stop_details:
            choice.stop_details.explanation = mask(choice.stop_details.explanation)
    if call and secrets:
        call.response = mask(call.response)


def _masked(value: Any, secrets: Sequence[str]) -> Any:
    if type(value) is str:
        for secret in secrets:
            value = value.replace(secret, _MASK)
    elif type(value) is dict:
        return {_masked(key, secrets): _masked(part, secrets) for key, part in value.items()}
    elif type(value) is list:
        return [_masked(part, secrets) for part in value]
    return value


def _rewrite_text(output: ModelOutput, rewrite: Callable[[str], str]) -> None:
    output.completion = rewrite(output.completion)
    for choice in output.choices:
        if isinstance(choice.message.content, str):
            choice.message.content = rewrite(choice.message.content)
            continue
        for part in choice.message.content:
            for name in _TEXT_FIELDS.get(part.type, ()):
                if text := getattr(part, name):
                    setattr(part, name, rewrite(text))


def _whole(text: str) -> str:
    """Put U+FFFD for half a surrogate pair, which can be neither sent on nor saved."""
    # By way of UTF-16, two halves that a stream delivered apart are joined again.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
