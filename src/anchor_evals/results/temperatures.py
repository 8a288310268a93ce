"""The temperature that replies were really drawn at, which may not be the one that was asked for."""

import re
from collections.abc import Iterator
from itertools import chain

from inspect_ai.log import EvalSample

from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.wire import Temperature

# While these think, their own service or a gateway takes a temperature and drops it without a word.
_IGNORE_IT = re.compile(
    r"\A(?:openai-api/|openai/)?deepseek/|deepseek-reasoner"
    r"|\A(?:openrouter|litellm-proxy)/(?:.*/)?(?:claude-|gpt-[5-9]|o[1-9](?:-|\Z))"
)


def temperature_used(model: str, reply: Reply | None) -> Temperature | None:
    """`default` where the service chose it, and None where it is unknown."""
    if reply is None or reply.temperature is None:
        return None
    is_ignored = reply.reasoning_seen != "visible" and _IGNORE_IT.search(model)
    return "default" if is_ignored else reply.temperature


def run_temperature(
    model: str, samples: Iterator[EvalSample]
) -> tuple[Temperature | None, Iterator[EvalSample]]:
    """That of a run's first reply, and the same samples, still from their start."""
    read = []
    for sample in samples:
        read.append(sample)
        for reply in recorded_replies(sample.store, model).values():
            return temperature_used(model, reply), chain(read, samples)
    return None, iter(read)
