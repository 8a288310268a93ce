"""What a run passes to a chat template besides the conversation."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, Protocol

from anchor_evals.core.errors import InputError

PINNED_DATE = date(2026, 1, 1)
"""What a template is told that today is. With the real day, prompts and seeds would change overnight."""
_ASKS_THE_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class _RequestConfig(Protocol):
    """What is read of Inspect's `GenerateConfig`, which the engine must run without."""

    extra_body: dict[str, Any] | None


def template_variables(config: _RequestConfig, model_args: Mapping[str, Any]) -> dict[str, Any]:
    """A request's `chat_template_kwargs`, with `-M enable_thinking` over them."""
    given = (config.extra_body or {}).get("chat_template_kwargs") or {}
    if not isinstance(given, Mapping):
        raise InputError(f"chat_template_kwargs={given!r} must map names to values.")
    thinking = model_args.get("enable_thinking")
    return dict(given) if thinking is None else {**given, "enable_thinking": thinking}


def with_date(template: str, today: date) -> str:
    """The template with `today` put in where it asks the clock: transformers passes no function."""
    pinned = _ASKS_THE_CLOCK.sub(lambda call: json.dumps(today.strftime(call[2])), template)
    if "strftime_now(" in pinned:
        raise InputError(
            "The model's chat template reads the clock in a way that cannot be pinned. "
            "Give strftime_now a quoted format there, such as strftime_now('%d %B %Y')."
        )
    return pinned


def template_date(model_args: Mapping[str, Any], default: date = PINNED_DATE) -> date:
    """The day of `-M date`. The command line gives a date, and a log gives text."""
    given = model_args.get("date")
    try:
        return default if given is None else date.fromisoformat(str(given))
    except ValueError:
        raise InputError(f"date={given!r} must be a day, such as {PINNED_DATE}.") from None
