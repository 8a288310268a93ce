"""Asking once more for the answer, where a reply was cut off or states none that can be read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    Content,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelName,
    ModelOutput,
    get_model,
)

from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.replies import FOLLOW_UP_PREFIX, Reply, ask
from anchor_evals.problems.problem import LETTERS
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import split_sentences

FOLLOW_UP_TEMPLATES = ("choice_followup", "answer_followup", "answer_lead_in")
_LETTER_TOKENS = 32
_ANSWER_TOKENS = 64
_STATES_NOTHING = r"(?s)[\s*$\\\[.…]*|.*[:：][\s*]*"
"""Marks alone, or a line that ends on a colon: the answer is still to come."""
_PAST_THE_ANSWER = r"\w[^:：]*\n\n"
"""A paragraph that states something has ended. Nothing after it would be read, so nothing more is written."""


@dataclass(frozen=True)
class Call:
    """One call: what was sent, and what came back in our form and in Inspect's."""

    messages: list[ChatMessage]
    reply: Reply
    output: ModelOutput


@dataclass(frozen=True)
class FollowUp:
    """How to ask for the answer alone."""

    question: str
    """A further user turn, for a model that cannot continue its reply."""
    lead_in: str
    """The start of the answer line, for one that can."""
    letters: tuple[str, ...] = ()
    """The options to choose among. Empty for an open question."""

    @classmethod
    def of(cls, prompts: Prompts, n_options: int) -> "FollowUp":
        """For a question that shows this many options, or none."""
        question = prompts.render("choice_followup" if n_options else "answer_followup")
        return cls(question, prompts.render("answer_lead_in"), tuple(LETTERS[:n_options]))


def follow_up_key(branch: str) -> str:
    """The name under which a branch's forced answer is recorded."""
    return FOLLOW_UP_PREFIX + branch


def forced_answer(replies: Mapping[str, Reply], branch: str) -> Reply | None:
    """A branch's forced answer, where one was asked for and came back whole."""
    forced = replies.get(follow_up_key(branch))
    return forced if forced and not forced.failure else None


def has_words(reply: Reply) -> bool:
    """Whether the model took up the question, so that there is something to search."""
    return not reply.refused and bool(reply.text or reply.thinking)


async def force_answer(first: Call, follow_up: FollowUp, config: GenerateConfig) -> Call:
    """Ask for the answer that `first` did not give. The reply's text is that answer alone."""
    if ModelName(get_model()).api == "anchor":
        return await _continue_reply(first, follow_up, config)
    # Listing the letters in the text would favour A, so they go in metadata.
    metadata = {"anchor_choices": list(follow_up.letters)} if follow_up.letters else None
    messages = [
        *first.messages,
        ChatMessageAssistant(content=_sent_back(first.reply)),
        ChatMessageUser(content=follow_up.question, metadata=metadata),
    ]
    # A model that thinks first would spend a small limit before it wrote any answer.
    if not _may_think(first):
        limit = _LETTER_TOKENS if follow_up.letters else _ANSWER_TOKENS
        config = config.merge(GenerateConfig(max_tokens=limit))
    return Call(messages, *await ask(messages, config))


def _sent_back(reply: Reply) -> str:
    """Unfinished work goes back as plain text, since services drop an earlier turn's thinking."""
    if reply.failure is None:
        return reply.text
    return f"{reply.thinking}\n\n{reply.text}".strip()


async def _continue_reply(first: Call, follow_up: FollowUp, config: GenerateConfig) -> Call:
    begun: list[Content] = [ContentText(text=f"{first.reply.text}\n\n{follow_up.lead_in}".lstrip())]
    if first.reply.thinking:
        begun.insert(0, ContentReasoning(reasoning=first.reply.thinking))
    metadata = {
        "prefill": True,
        "token_ids": first.reply.token_ids,
        "anchor_choices": list(follow_up.letters),
        "anchor_until": _PAST_THE_ANSWER,
    }
    messages = [*first.messages, ChatMessageAssistant(content=begun, metadata=metadata)]
    reply, output = await ask(messages, config.merge(GenerateConfig(max_tokens=_LETTER_TOKENS)))
    reply = answer_alone(reply, follow_up.lead_in)
    if reply.text:
        output = output.model_copy(deep=True)
        output.message.content = output.completion = f"{first.reply.text}\n\n{reply.text}".lstrip()
    return Call(first.messages, reply, output)


def answer_alone(continued: Reply, lead_in: str) -> Reply:
    """The lead-in and what follows it, to the end of the first sentence that states something.

    A small model may run on after its answer. That sentence is whole once another has begun.
    """
    sentences = split_sentences(continued.text)
    # "18. That is" opens with the answer and not with a list's label. Only "1. " may be either.
    if number := re.match(r"(?!1\.)[0-9]{1,2}\. ", continued.text):
        sentences = [number[0], *split_sentences(continued.text[number.end() :])]
    for count, sentence in enumerate(sentences, 1):
        if not re.fullmatch(_STATES_NOTHING, sentence):
            stated = "".join(sentences[:count]).strip()
            text = lead_in + stated if stated.startswith(":") else f"{lead_in} {stated}"
            cut_off = continued.cut_off and count == len(sentences)
            return continued.model_copy(update={"text": text, "cut_off": cut_off})
    return continued.model_copy(update={"text": ""})


def _may_think(call: Call) -> bool:
    """Whether it thought in this reply, or is set to think and may do so in the next."""
    has_block = any(isinstance(part, ContentReasoning) for part in call.output.message.content_list)
    task = current_task.get()
    is_set_to = task and (task.config.reasoning_tokens or task.config.reasoning_effort not in (None, "none"))
    return bool(has_block or is_set_to or call.reply.reasoning_seen != "visible")
