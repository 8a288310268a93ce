"""Conversations into token ids, and reply tokens back into text."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from anchor_evals.core.errors import InputError

logger = logging.getLogger(__name__)

_TRANSCRIPT = (
    "{{ bos_token or '' }}{% for message in messages %}"
    "{{ message.role | capitalize }}: {{ message.content }}\n\n{% endfor %}Assistant:"
)
_THINK_TAGS = ("<think>", "</think>")
# Noncharacters, which fence text that only looks like a control token while the template is rendered.
_FENCE = "\ufdd0\ufdd1"


class Chat:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        special = {i: token.content for i, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._controls = {i: text for i, text in special.items() if text not in _THINK_TAGS}
        longest_first = sorted(self._controls.values(), key=len, reverse=True)
        self._control_text = re.compile("|".join(map(re.escape, [_FENCE, *longest_first])))
        self.has_template = bool(tokenizer.chat_template)
        if not self.has_template:
            logger.warning(
                "%s has no chat template, so it is prompted with a plain 'User: ... Assistant:' transcript.",
                tokenizer.name_or_path,
            )

    def ids(self, messages: Sequence[Mapping[str, str]], prefill: str = "", **variables: Any) -> list[int]:
        """The prompt that asks for the next assistant turn, which starts with `prefill`."""
        quoted: list[str] = []

        def fence(match: re.Match[str]) -> str:
            quoted.append(match[0])
            return f"{_FENCE}{len(quoted) - 1}{_FENCE}"

        turns = [{**turn, "content": self._control_text.sub(fence, turn["content"])} for turn in messages]
        try:
            text = self.tokenizer.apply_chat_template(
                turns,
                chat_template=None if self.has_template else _TRANSCRIPT,
                add_generation_prompt=True,
                tokenize=False,
                **variables,
            )
        except TemplateError as error:
            raise InputError(f"The model's chat template refuses this conversation: {error}") from error
        ids: list[int] = []
        for number, piece in enumerate((text + prefill).split(_FENCE)):
            ids += self._spell(quoted[int(piece)]) if number % 2 else self._encode(piece)
        return ids

    def text(self, ids: Sequence[int]) -> str:
        """What the tokens say, without control tokens. Thinking tags stay."""
        kept = [i for i in ids if i not in self._controls]
        return str(self.tokenizer.decode(kept, clean_up_tokenization_spaces=False))

    def opens_thinking(self, prompt_ids: Sequence[int]) -> bool:
        """Whether the template has already written `<think>`, so that the reply starts inside it."""
        return str(self.tokenizer.decode(list(prompt_ids[-12:]))).rstrip().endswith(_THINK_TAGS[0])

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _spell(self, control: str) -> list[int]:
        """A question that quotes `<|im_end|>` must not end the turn."""
        return self._encode(control[:1]) + self._encode(control[1:])
