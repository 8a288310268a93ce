"""How each family of models sets its thinking apart from its visible reply."""

import re
from collections.abc import Container
from dataclasses import dataclass

OPENS, CLOSES = "<think>", "</think>"


@dataclass(frozen=True)
class Markers:
    """What a model writes around its thinking, with the white space that it puts there."""

    opens: str
    closes: str
    tokens: tuple[str, ...]
    """The tokens of its own that the markers are made of."""
    reply_starts: str = ""
    """What comes before a visible reply that has no thinking."""
    header: str = ""
    """A pattern for framing that is neither thinking nor reply."""
    remains: str = ""
    """A pattern for what is left of the opening marker in text that was decoded without control tokens."""

    def were_dropped_from(self, text: str) -> bool:
        """Whether `text` is thinking and reply run together."""
        return bool(self.remains and re.match(self.remains, text))

    def as_tags(self, text: str) -> str:
        """`text` with `<think>` tags for the markers, which is how the rest of the package reads thinking."""
        if self == THINK_TAGS:
            return text
        text = text.replace(self.opens, OPENS).replace(self.closes, CLOSES)
        return re.sub("|".join(filter(None, [self.header, *map(re.escape, self.tokens)])), "", text)


THINK_TAGS = Markers(f"{OPENS}\n", f"\n{CLOSES}\n\n", (OPENS, CLOSES))
_HARMONY = Markers(  # gpt-oss
    opens="<|channel|>analysis<|message|>",
    closes="<|end|><|start|>assistant<|channel|>final<|message|>",
    tokens=("<|start|>", "<|channel|>", "<|message|>", "<|end|>"),
    reply_starts="<|channel|>final<|message|>",
    header=r"<\|(?:start|channel)\|>.*?(?:<\|message\|>|\Z)",
    remains=r"analysis\S",
)
_GEMMA = Markers(
    opens="<|channel>thought\n",
    closes="<channel|>",
    tokens=("<|channel>", "<channel|>"),
    header=r"<\|channel>\w*\Z",
    remains="thought\n",
)
_MISTRAL = Markers("[THINK]", "[/THINK]", ("[THINK]", "[/THINK]"))
PLAIN_TAGS = frozenset(THINK_TAGS.tokens + _MISTRAL.tokens)
"""Markers that cannot end a turn. They stay tokens in a message, and are never dropped from a reply."""


def markers_in(added_tokens: Container[str]) -> Markers | None:
    """The markers that a tokenizer has tokens for."""
    known = (_HARMONY, THINK_TAGS, _GEMMA, _MISTRAL)
    return next((it for it in known if all(token in added_tokens for token in it.tokens)), None)


def ends_in_thinking(text: str) -> bool:
    """Whether the last `<think>` in `text` is still open."""
    return text.rfind(OPENS) > text.rfind(CLOSES)
