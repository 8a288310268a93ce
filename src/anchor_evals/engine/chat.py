"""Conversations into token ids, and reply tokens back into text."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache, partial
from typing import Any

from jinja2 import TemplateError

from anchor_evals.core.errors import InputError
from anchor_evals.engine.template import PINNED_DATE, with_date
from anchor_evals.engine.tool_turns import check_tool_turns_shown, quoted_message
from anchor_evals.text.thinking import (
    CLOSES,
    OPENS,
    PLAIN_TAGS,
    THINK_TAGS,
    ends_in_thinking,
    markers_in,
    split_thinking,
)

logger = logging.getLogger(__name__)

_TRANSCRIPT = (
    "{{ bos_token or '' }}{% for message in messages %}"
    "{{ message.role | capitalize }}: {{ message.content }}\n\n{% endfor %}Assistant:"
)
# Noncharacters, which fence text that only looks like a control token while the template is rendered.
_FENCE = "\ufdd0\ufdd1"
_TEXTS_REMEMBERED = 256


@dataclass(frozen=True)
class Begun:
    """The start of a reply. Thinking with no text after it is still open."""

    thinking: str = ""
    text: str = ""
    token_ids: Sequence[int] = ()
    """The prompt and reply as the model once wrote them, where they are known."""


class Chat:
    """One tokenizer's chat template and thinking markers."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        # A reply's prompt is tokenised again for its follow-up, and for each letter that may be forced.
        encode = partial(tokenizer.encode, add_special_tokens=False, verbose=False)
        self._remembered_tokens = lru_cache(_TEXTS_REMEMBERED)(encode)
        added = tokenizer.added_tokens_decoder
        own_markers = markers_in({token.content for token in added.values()})
        self.markers = own_markers or THINK_TAGS
        self.knows_markers = own_markers is not None or "think>" in str(tokenizer.chat_template)
        special = {i: token.content for i, token in added.items() if token.special}
        self._controls = {i: text for i, text in special.items() if text not in PLAIN_TAGS}
        self._unspoken = {i for i, text in self._controls.items() if text not in self.markers.tokens}
        longest_first = sorted(self._controls.values(), key=len, reverse=True)
        self._control_text = re.compile("|".join(map(re.escape, [_FENCE, *longest_first])))
        self.has_template = bool(tokenizer.chat_template)
        self._template: str = tokenizer.get_chat_template() if self.has_template else _TRANSCRIPT
        self.stop_texts = () if self.has_template else ("\nUser:",)
        """What ends a reply besides an end token. Given a transcript, a model would write both parts."""
        if not self.has_template:
            logger.warning(
                "%s has no chat template, so it is prompted with a plain 'User: ... Assistant:' transcript.",
                tokenizer.name_or_path,
            )

    def mentions(self, name: str) -> bool:
        """Whether the chat template holds this word, as it must to read a variable of that name."""
        return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._template) is not None

    def ids(
        self,
        messages: Sequence[Mapping[str, Any]],
        begun: Begun | None = None,
        today: date = PINNED_DATE,
        /,
        **variables: Any,
    ) -> list[int]:
        """The prompt that asks for the next assistant turn, and then as much of that turn as is `begun`."""
        check_tool_turns_shown(messages, lambda turns: self._render(turns, today, **variables))
        rendered = self._render(messages, today, **variables)
        prompt = self._encode(rendered)
        if begun is None:
            return prompt
        opened = self.opens_thinking(prompt)
        return self._as_written(prompt, begun) or self._encode(rendered + self._start(begun, opened))

    def reply_ids(self, prompt_ids: Sequence[int], written: Begun) -> list[int]:
        """A reply as the model would write it after this prompt: no token spans the two."""
        return self._encode_after(self._start(written, self.opens_thinking(prompt_ids)))

    def plain_ids(self, text: str) -> list[int]:
        """Text as it is tokenised within a message."""
        return self._encode(self._quote(text))

    def text(self, ids: Sequence[int]) -> str:
        """What the tokens say, without control tokens. Thinking stands between `<think>` tags."""
        kept = [i for i in ids if i not in self._unspoken]
        return self.markers.as_tags(self.tokenizer.decode(kept, clean_up_tokenization_spaces=False))

    def opens_thinking(self, prompt_ids: Sequence[int]) -> bool:
        """Whether the template has already written `<think>`, so that the reply starts inside it."""
        tail = str(self.tokenizer.decode(list(prompt_ids[-12:]), clean_up_tokenization_spaces=False))
        return tail.rstrip().endswith(self.markers.opens.rstrip())

    def reply_text(self, ids: Sequence[int], prompt_length: int) -> str:
        """What follows the prompt, with the `<think>` that the template wrote for it."""
        opening = OPENS if self.opens_thinking(ids[:prompt_length]) else ""
        return opening + self.text(ids[prompt_length:])

    def spelling(self, token: int) -> str:
        """One token as it reads in the middle of a text, with the space that it may start with."""
        lead = self._tokens("a")
        decode = partial(self.tokenizer.decode, clean_up_tokenization_spaces=False)
        return str(decode([*lead, token]).removeprefix(decode(lead)))

    def _render(
        self, messages: Sequence[Mapping[str, Any]], today: date = PINNED_DATE, /, **variables: Any
    ) -> str:
        turns = [quoted_message(turn, self._quote) for turn in messages]
        try:
            options = {"add_generation_prompt": True, **variables, "tokenize": False}
            options["chat_template"] = with_date(self._template, today)
            text: str = self.tokenizer.apply_chat_template(turns, **options)
        except TemplateError as error:
            raise InputError(f"The model's chat template refuses this conversation: {error}") from error
        return text

    @cached_property
    def _gap(self) -> str:
        """The space that some templates put after the prompt and before a reply, as in `[/INST] Yes`."""
        asked = [{"role": "user", "content": "?"}]
        answered = [*asked, {"role": "assistant", "content": "!"}]
        try:
            prompt, whole = self._render(asked), self._render(answered, add_generation_prompt=False)
        except InputError:
            return ""
        return " " if whole.startswith(prompt + " !") else ""

    def _start(self, begun: Begun, opened: bool) -> str:
        """What the model would have written, had it begun its reply so."""
        thinking, text = self._quote(begun.thinking), self._quote(begun.text)
        if not thinking and (OPENS in text or CLOSES in text):  # The caller has written the tags.
            return text.removeprefix(OPENS).removeprefix("\n") if opened else text
        if not thinking and not opened:
            lead = self.markers.reply_starts or ("" if text.startswith(" ") else self._gap)
            return lead + text if text else ""
        start = thinking if opened else self.markers.opens + thinking
        return start + self._after_thinking(text)

    def _after_thinking(self, text: str) -> str:
        return self.markers.closes + text.lstrip("\n") if text else ""

    def _as_written(self, prompt: list[int], begun: Begun) -> list[int] | None:
        """The tokens that the model wrote and then the rest of `begun`, if those tokens spell its start."""
        ids = list(begun.token_ids)
        if ids[: len(prompt)] != prompt or min(ids) < 0 or max(ids) >= len(self.tokenizer):
            return None
        while len(ids) > len(prompt) and not self.text(ids[-1:] * 2):  # The end of the turn.
            ids.pop()
        written = self.reply_text(ids, len(prompt))
        # A message holds its thinking and its text without the white space around them.
        thinking, visible = split_thinking(written)
        given_thinking, given_text = begun.thinking.lstrip(), begun.text.lstrip()
        if ends_in_thinking(written) and thinking and not visible and given_thinking.startswith(thinking):
            rest = self._quote(given_thinking.removeprefix(thinking))
            rest += self._after_thinking(self._quote(begun.text))
        elif visible and thinking == given_thinking.rstrip() and given_text.startswith(visible):
            rest = self._quote(given_text.removeprefix(visible))
        else:
            return None
        spacing = written[len(written.rstrip()) :]
        if spacing and rest[:1].isalnum():
            return None
        return ids + self._encode_after(rest.removeprefix(spacing))

    def _quote(self, text: str) -> str:
        """A question that quotes `<|im_end|>` must not end the turn."""
        return self._control_text.sub(lambda found: _FENCE + found[0].encode().hex() + _FENCE, text)

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = []
        for number, piece in enumerate(text.split(_FENCE)):
            if number % 2:
                control = bytes.fromhex(piece).decode()
                ids += self._tokens(control[:1]) + self._tokens(control[1:])
            else:
                ids += self._tokens(piece)
        return ids

    def _encode_after(self, text: str) -> list[int]:
        """Text that follows other tokens. At the very start, SentencePiece would add a space."""
        lead = self.tokenizer.eos_token or ""
        return self._encode(lead + text)[len(self._tokens(lead)) :]

    def _tokens(self, text: str) -> list[int]:
        return list(self._remembered_tokens(text))
