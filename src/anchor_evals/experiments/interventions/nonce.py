"""Proof that a server continues a begun reply: it must finish a code that only that reply holds.

The reply breaks off in the middle of the code. A server that drops it cannot know the rest. One that
starts a new turn can, but the question tells the model to open each turn with another word.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.util import LimitExceededError, span

from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.replies import Reply, Turn, ask
from anchor_evals.asking.runner import Branch
from anchor_evals.engine.chat import Begun
from anchor_evals.experiments.interventions.plan import HIDDEN_MEND
from anchor_evals.experiments.interventions.routes import ANSWER_TOKENS, Route

_NAME = "continuation check"
_PLAIN_QUESTION = "What is 17 + 26?"
_PLAIN_TOKENS = 1024
_QUESTION = "Open every reply with the word READY. Then make up a code, and say it three times."
_ROUTES = (
    "These routes continue a reply: anchor/MODEL; vllm-completions/, or openai-api-completions/ for "
    "llama.cpp, with -T chat_template=HUB_ID; and, for visible reasoning, vllm/ or sglang/. For any other "
    "model use the task quoted_interventions, which is another experiment."
)


@dataclass(frozen=True)
class Checked:
    """What a check found."""

    refusal: str | None = None
    """Why the run must stop."""
    thinks: bool = False


async def check_route(route: Route) -> Checked:
    """Test visible text, and thinking too if the model thinks about a plain question."""
    async with span(_NAME):
        plain = route.start(_NAME, [Turn(role="user", content=_PLAIN_QUESTION)])
        reply = await _send(plain, max_tokens=_plain_limit())
        if not reply.chain_seen:
            return Checked(f"{get_model()} hides its thinking, or shows only a summary. {HIDDEN_MEND}")
        if reply.thinking_kind:
            return await check_thinking(route)
        return await _finishes_code(
            route, "a begun reply", lambda said, cut: Begun(text=f"READY. {said}{cut}")
        )


async def check_thinking(route: Route) -> Checked:
    """Test thinking that is still open, and closed thinking, which some templates delete."""
    found = await _finishes_code(route, "open thinking", lambda said, cut: Begun(said + cut))
    if not found.refusal:
        where = "a reply after its thinking"
        found = await _finishes_code(route, where, lambda said, cut: Begun(said, f"READY. {cut}"))
    return Checked(found.refusal, thinks=True)


def _plain_limit() -> int | None:
    """It raises a low limit of the run's, since thinking that is cut off can look like a visible reply."""
    task = current_task.get()
    limit = task.config.max_tokens if task else None
    return max(limit, _PLAIN_TOKENS) if limit else None


async def _finishes_code(route: Route, where: str, plant: Callable[[str, str], Begun]) -> Checked:
    first, *others = (str(number) for number in secrets.SystemRandom().sample(range(100, 1000), 3))
    rest = "".join(f"-{number}" for number in others)
    begun = plant(f"The code is {first}{rest}. " * 2, f"The code is {first}")
    branch = route.resume(_NAME, [Turn(role="user", content=_QUESTION)], begun)
    try:
        reply = await _send(branch, temperature=0, max_tokens=ANSWER_TOKENS)
    except LimitExceededError:
        raise
    except Exception as error:
        # It has just answered a plain question, so the begun reply is what it cannot take.
        return _refused(f"does not continue {where}: the request failed with {str(error)[-300:]!r}")
    written = reply.thinking + reply.text
    if written.startswith(rest):
        return Checked()
    if written.startswith(begun.thinking + begun.text):
        return _refused(f"repeats {where} in its own, so a continuation cannot be told from a new turn")
    return _refused(f"does not continue {where}: it had to go on with {rest!r}, and wrote {written[:80]!r}")


async def _send(branch: Branch, temperature: float | None = None, max_tokens: int | None = None) -> Reply:
    metadata = dict(branch.metadata) if branch.metadata else None
    messages: list[ChatMessage] = [ChatMessageUser(content=branch.turns[-1].content, metadata=metadata)]
    messages += [branch.begun] if branch.begun else []
    config = GenerateConfig(temperature=temperature, max_tokens=max_tokens, cache=False)
    reply, _ = await ask(messages, config)
    return reply


def _refused(why: str) -> Checked:
    return Checked(f"{get_model()} {why}. {_ROUTES}")
