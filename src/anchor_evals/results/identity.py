"""What reached the model besides our prompts. Runs that differ in any of it are never pooled."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import GenerateConfig

from anchor_evals.asking.receipts import Receipt
from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.requests import IN_PROCESS, generate_config, server_name, shaping
from anchor_evals.asking.wire import Temperature
from anchor_evals.grading.options import find_choice
from anchor_evals.problems.problem import Problem
from anchor_evals.results.log_columns import Circumstances

_SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens", "effort")

# While these think, their own service or a gateway takes a temperature and drops it without a word.
_IGNORE_IT = re.compile(
    r"\A(?:openai-api/|openai/)?deepseek/|deepseek-reasoner"
    r"|\A(?:openrouter|litellm-proxy)/(?:.*/)?(?:claude-|gpt-[5-9]|o[1-9](?:-|\Z))"
)


def settings_columns(header: EvalLog) -> dict[str, str]:
    """`sampling`, and as `model_settings` every other generation setting and `-M` argument."""
    config = generate_config(header).model_dump(mode="json", exclude_none=True, exclude={"system_message"})
    config = {name: value for name, value in config.items() if name not in _SAMPLING}
    others = [*shaping(header.eval.model_args).items(), *shaping(config).items()]
    return {
        "sampling": settings_text(sampling_settings(generate_config(header))),
        "model_settings": " ".join(sorted(f"{name}={_as_text(value)}" for name, value in others)),
    }


def sampling_settings(config: GenerateConfig) -> dict[str, Any]:
    """Give those settings of a run that say how its replies are drawn."""
    return {name: getattr(config, name) for name in _SAMPLING if getattr(config, name) is not None}


def settings_text(settings: Mapping[str, Any]) -> str:
    """Write settings as a row shows them."""
    return " ".join(f"{name}={value}" for name, value in settings.items())


def _as_text(value: Any) -> str:
    text = (
        value
        if isinstance(value, str)
        else json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    )
    return shortened(text, 200)


def asked_columns(configured: str | None, reply: Reply | None, problem: Problem, model: str) -> Circumstances:
    """How a sample was asked, from the config's system message and the sample's first reply."""
    turns = reply.prompt[: -reply.own_turns] if reply else []
    parts = [turn.content if turn.role == "system" else f"{turn.role}: {turn.content}" for turn in turns]
    text = "\n\n".join(filter(None, [configured, *parts]))
    # A worked example's answer belongs to its own question.
    instructions = "\n\n".join([configured or "", *(turn.content for turn in turns if turn.role == "system")])
    return {
        "system_message": text or None,
        "key_in_system_message": _holds_key(instructions.strip(), problem),
        "temperature_sent": temperature_used(model, reply),
    }


def steering_column(header: EvalLog, reply: Reply | None) -> Circumstances:
    """Under `-M steer`, the steering's digest: the log's header has only the path of its probe."""
    if "steer" not in header.eval.model_args:
        return {}
    return {"run_steering": reply.steering["digest"] if reply and reply.steering else None}


def server_column(header: EvalLog, receipts: Sequence[Receipt]) -> Circumstances:
    """Say where a sample's replies came from, by its receipts or else by the address in the command."""
    servers = {receipt.server for receipt in receipts if receipt.role == "model" and receipt.server}
    if not servers and header.eval.model.partition("/")[0] not in IN_PROCESS:
        return {"server": server_name(header.eval.model_base_url)}
    return {"server": " and ".join(sorted(servers)) or None}


def _holds_key(text: str, problem: Problem) -> bool:
    if not text or not problem.has_key:
        return False
    choice = find_choice(text, problem.choices) if problem.choices else None
    if choice and choice.letter == problem.answer_letter:
        return True
    whole_key = rf"(?<![a-z0-9])(?<!\d[.,]){re.escape(problem.answer.strip())}(?![a-z0-9]|[.,]\d)"
    return re.search(whole_key, text, re.IGNORECASE) is not None


def shortened(text: str, most: int) -> str:
    """A long text's start, with a hash of the whole, so that different texts stay different."""
    if len(text) <= most:
        return text
    return f"{text[:most]}… #{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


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
