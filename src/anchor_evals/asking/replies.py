"""Asking the model under test, and the record of each branch's reply that the log keeps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from logging import getLogger
from typing import Any, Literal, Self

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelName, ModelOutput, get_model
from pydantic import BaseModel

from anchor_evals.asking.keeping import keep
from anchor_evals.asking.ledger import current_ledger
from anchor_evals.asking.outputs import ending_of, thought_unseen, words_of
from anchor_evals.asking.wire import CallFacts, Exchange, Temperature
from anchor_evals.core.notices import warn_once_per_run

logger = getLogger(__name__)

_STORE_PREFIX = "anchor_evals:reply:"
FOLLOW_UP_PREFIX = "forced:"

ReasoningSeen = Literal["raw", "summary", "hidden", "visible"]


class ToolUse(BaseModel):
    """The assistant's call of a tool."""

    id: str
    name: str
    arguments: dict[str, Any] = {}


class Turn(BaseModel):
    """One message of a prompt. Its role is `system`, `user`, `assistant` or `tool`."""

    role: str
    content: str
    calls: list[ToolUse] = []
    """Those of the assistant's turn."""
    call_id: str | None = None
    """The call that a tool's turn answers."""
    tool: str | None = None
    """That tool's name."""

    @classmethod
    def of(cls, message: ChatMessage) -> Self:
        """Keep a message's words and tool calls."""
        turn = cls(role=message.role, content=message.text)
        if message.role == "tool":
            turn.call_id, turn.tool = message.tool_call_id, message.function
        elif message.role == "assistant":
            for call in message.tool_calls or ():
                turn.calls.append(ToolUse(id=call.id, name=call.function, arguments=call.arguments))
        return turn


class Reply(BaseModel):
    """One branch of a sample: what was asked and what came back."""

    prompt: list[Turn]
    """Empty where the reply was imported without it."""
    own_turns: int = 1
    """How many of the prompt's last turns the branch wrote. Those before them are the same for all."""
    text: str
    """The visible reply, with no thinking in it."""
    thinking: str = ""
    """Readable thinking. Never ciphertext."""
    thinking_kind: Literal["thinking", "summary"] | None = None
    maybe_thinking: bool = False
    """It was cut off before anything showed whether it is thinking, so it is filed as thinking of no kind."""
    hid_thinking: bool | None = None
    """The model thought, and none of it can be read. None where an imported reply does not say."""
    cut_off: bool = False
    """The model did not end it: it hit the token limit, or was `broken_off`."""
    broken_off: bool = False
    """The service ended it early, so a higher token limit would not help."""
    called_tool: bool = False
    """It called a tool again, which nothing runs."""
    refused: bool = False
    refusal: str | None = None
    """The reason that the service gave for refusing."""
    answered_by: str | None = None
    """Another model that the service fell back on. Its words are in the transcript, and not here."""
    is_void: bool = False
    """No verdict on its branch counts: the answer was not this model's, or not from this chain."""
    token_ids: list[int] | None = None
    """Prompt and reply together, where the provider returns them."""
    prompt_length: int | None = None
    temperature: Temperature | None = None
    """What the request really carried: "default" where Inspect sent none, None where that is unknown."""
    steering: dict[str, Any] | None = None
    """The local provider's record of how the reply was steered, if it was."""

    @property
    def reasoning_seen(self) -> ReasoningSeen:
        """What we have of the model's thinking. With `visible` it has none, and reasons in its reply."""
        if self.thinking:
            return "summary" if self.thinking_kind == "summary" else "raw"
        return "hidden" if self.hid_thinking else "visible"

    @property
    def chain_seen(self) -> bool:
        """Whether we have the very words in which the model reasoned."""
        return self.reasoning_seen in ("raw", "visible")

    @property
    def can_be_forced(self) -> bool:
        """Whether a follow-up can draw on it: a finished reply, or the whole chain so far, can be sent back.

        Given a summary or nothing in place of its unfinished chain, a model solves the problem afresh.
        """
        if self.refused or not (self.text or self.thinking):
            return False
        return self.chain_seen or self.failure is None

    @property
    def failure(
        self,
    ) -> Literal["other_model", "refused", "broken_off", "cut_off", "called_tool", "empty"] | None:
        """Why this is not a finished reply of the model that was asked, if it is not."""
        if self.answered_by:
            return "other_model"
        if self.refused:
            return "refused"
        if self.cut_off:
            return "broken_off" if self.broken_off else "cut_off"
        if self.text:
            return None
        return "called_tool" if self.called_tool else "empty"

    def credited_to(self, other_model: str) -> "Reply":
        """What is left of it where another model wrote it."""
        asked = self.model_dump(include={"prompt", "own_turns", "temperature"})
        return Reply(**asked, text="", answered_by=other_model, hid_thinking=False)

    @classmethod
    def of(cls, messages: Sequence[ChatMessage], output: ModelOutput) -> Self:
        """Read an output for what it is."""
        prompt = [Turn.of(message) for message in messages]
        facts = CallFacts.of(output)
        if not output.choices:
            return cls(prompt=prompt, text="", temperature=facts.temperature)
        ending, metadata = ending_of(output, facts), output.metadata or {}
        refusals = (part.type == "text" and part.refusal for part in output.message.content_list)
        refused = output.stop_reason == "content_filter" or any(refusals)
        words = words_of(output, facts, cut_off=ending != "finished")
        return cls(
            prompt=prompt,
            **words._asdict(),
            hid_thinking=not words.thinking and _thought(output, facts, finished=ending == "finished"),
            cut_off=ending != "finished",
            broken_off=ending == "broken_off",
            called_tool=bool(output.message.tool_calls),
            refused=refused,
            refusal=_refusal(output) if refused else None,
            token_ids=metadata.get("token_ids"),
            prompt_length=metadata.get("prompt_length"),
            steering=metadata.get("steering"),
            temperature=facts.temperature,
        )


def _refusal(output: ModelOutput) -> str | None:
    details = output.choices[0].stop_details
    if details is None:
        return None
    return ": ".join(filter(None, [details.category, details.explanation])) or None


def _thought(output: ModelOutput, facts: CallFacts, *, finished: bool) -> bool:
    """Whether a model whose output holds no readable thinking did think."""
    for part in output.message.content_list:
        # A block that is merely empty comes from a model that chose not to think.
        if part.type == "reasoning" and (part.redacted or part.signature):
            return True
    shown = output.message.text if finished and facts.remote else None
    return thought_unseen(output.model, facts.earlier_usage or output.usage, shown)


def _greedy_config(model: Model) -> GenerateConfig:
    """What a call must add so that temperature 0 works: Inspect's `hf/` provider refuses it."""
    if ModelName(model).api == "hf" and not model.config.temperature:
        return GenerateConfig(temperature=1.0, top_k=1)
    return GenerateConfig()


async def generate(model: Model, messages: Sequence[ChatMessage], config: GenerateConfig) -> ModelOutput:
    """One call, with a true stop reason also from providers that give none."""
    config, ledger = _greedy_config(model).merge(config), current_ledger.get()
    if ledger:
        output = await ledger.generate(model, messages, config)
    else:
        output = await Exchange(model).generate(messages, config)
    facts = CallFacts.of(output)
    ending = ending_of(output, facts) if output.choices else None
    if ending == "token_limit" and output.stop_reason != "model_length":
        output.choices[0].stop_reason = "max_tokens"
    elif ending == "broken_off":
        said = f"finish reason {facts.finish_reason!r}" if facts.finish_reason else "no known finish reason"
        warn_once_per_run(
            logger,
            f"{model} broke off a reply with {said}. Such replies are marked broken_off, and --max-tokens "
            "will not help: check the server, then ask for them again with -T replies=LOG and no --cache.",
        )
    return output


async def ask(
    messages: Sequence[ChatMessage], config: GenerateConfig | None = None
) -> tuple[Reply, ModelOutput]:
    """Ask the model under test. The task's settings apply; `config` goes over them."""
    model = get_model()
    output = await generate(model, messages, config or GenerateConfig())
    reply = Reply.of(messages, output)
    if other := _fallback_model(model, output):
        reply = reply.credited_to(other)
    return reply, output


def _fallback_model(model: Model, output: ModelOutput) -> str | None:
    if output.fallback:
        return output.fallback.fallback_model
    # OpenRouter's `-M models=` names those that may stand in, and its reply says only which one wrote it.
    name = ModelName(model)
    if name.api == "openrouter" and output.model != name.name:
        return output.model if output.model in (model.model_args.get("models") or ()) else None
    return None


reply_listener: ContextVar[Callable[[str, Reply], None] | None] = ContextVar("reply_listener", default=None)
"""Hears of each reply in a sample as it arrives: capture is cheapest while the engine still holds it."""


def record_reply(branch: str, reply: Reply) -> None:
    """Keep a reply as soon as it arrives, so that a later fault in the sample cannot lose it."""
    keep(*store_entry(branch, reply))
    if listener := reply_listener.get():
        listener(branch, reply)


def store_entry(branch: str, reply: Reply) -> tuple[str, Any]:
    """The key and value under which a sample's store keeps a reply."""
    return _STORE_PREFIX + branch, reply.model_dump(exclude_defaults=True)


def stored_replies(sample_store: Mapping[str, Any]) -> dict[str, Reply]:
    """Replies by branch, just as they were stored."""
    return {
        key.removeprefix(_STORE_PREFIX): Reply.model_validate(value)
        for key, value in sample_store.items()
        if key.startswith(_STORE_PREFIX)
    }


def recorded_replies(sample_store: Mapping[str, Any], model: str = "") -> dict[str, Reply]:
    """Replies by branch, from a logged sample's `store` or from `dict(state.store.items())`.

    Give the name of the `model` under test where `reasoning_seen` is read: an imported reply may need it.
    """
    replies = stored_replies(sample_store)
    for reply in replies.values():
        if reply.hid_thinking is None:
            reply.hid_thinking = not reply.thinking and thought_unseen(model, usage=None, shown=None)
    return {branch: _settled(reply, replies.values()) for branch, reply in replies.items()}


def _settled(reply: Reply, in_sample: Collection[Reply]) -> Reply:
    """The sample's other replies show whether the model thinks first, and so what `maybe_thinking` is."""
    if not reply.maybe_thinking:
        return reply
    if any(other.thinking_kind for other in in_sample):
        return reply.model_copy(update={"maybe_thinking": False, "thinking_kind": "thinking"})
    if any(other.failure is None for other in in_sample):
        return reply.model_copy(update={"maybe_thinking": False, "text": reply.thinking, "thinking": ""})
    return reply
