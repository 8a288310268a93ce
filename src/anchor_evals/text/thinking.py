"""How each family of models marks its thinking, and telling that thinking from the visible reply."""

import re
from collections.abc import Container, Iterator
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
        """`text` with `<think>` tags for the markers, which is how the engine hands thinking on."""
        if self == THINK_TAGS:
            return text
        text = text.replace(self.opens, OPENS).replace(self.closes, CLOSES)
        return re.sub("|".join(filter(None, [self.header, *map(re.escape, self.tokens)])), "", text)


def _pair(opens: str, closes: str, header: str = "") -> Markers:
    return Markers(opens, closes, (opens, closes), header=header)


THINK_TAGS = Markers(f"{OPENS}\n", f"\n{CLOSES}\n\n", (OPENS, CLOSES))
_HARMONY = Markers(
    opens="<|channel|>analysis<|message|>",
    closes="<|end|><|start|>assistant<|channel|>final<|message|>",
    tokens=("<|start|>", "<|channel|>", "<|message|>", "<|end|>"),
    reply_starts="<|channel|>final<|message|>",
    header=r"<\|(?:start|channel)\|>.*?(?:<\|message\|>|\Z)",
    remains=r"analysis\S",
)
_MISTRAL = _pair("[THINK]", "[/THINK]")
MARKERS = (
    _HARMONY,  # gpt-oss
    THINK_TAGS,  # DeepSeek, Qwen, GLM and most others
    Markers(  # Gemma 4
        opens="<|channel>thought\n",
        closes="<channel|>",
        tokens=("<|channel>", "<channel|>"),
        header=r"<\|channel>\w*\Z",
        remains="thought\n",
    ),
    _MISTRAL,
    _pair("<seed:think>", "</seed:think>"),  # Seed-OSS
    _pair("<mm:think>", "</mm:think>"),  # MiniMax
    _pair("◁think▷", "◁/think▷"),  # Kimi
    _pair("<longcat_think>", "</longcat_think>"),  # LongCat
    _pair("<thought>", "</thought>"),  # EXAONE Deep
    _pair("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    _pair("<|START_THINKING|>", "<|END_THINKING|>", r"<\|(?:START|END)_RESPONSE\|>"),  # Command A
    _pair("<|begin_of_thought|>", "<|end_of_thought|>", r"<\|(?:begin|end)_of_solution\|>"),  # OpenThinker
    _pair("<thinking>", "</thinking>"),  # Any model that is prompted to
)
"""The one table of thinking marks. To support another family on every route, add its row."""

PLAIN_TAGS = frozenset(THINK_TAGS.tokens + _MISTRAL.tokens)
"""Markers that cannot end a turn. They stay tokens in a message, and are never dropped from a reply."""

_PAIRS = [markers for markers in MARKERS if markers is not _HARMONY]
_OPENING = "|".join(re.escape(markers.opens.strip()) for markers in _PAIRS)
_CLOSING = "|".join(re.escape(markers.closes.strip()) for markers in _PAIRS)
ANY_MARK = f"(?P<opens>{_OPENING})|{_CLOSING}"
_FRAMING = "|".join(markers.header for markers in _PAIRS if markers.header)
_QUOTE_OPENS, _QUOTE_CLOSES = r"(?<![`\w.!?])[`\"'“‘]\Z", r"[`\"'”’]"
_SENTENCE_GOES_ON = r"(?:[A-Za-z,] \(?|[一-鿿] ?)\Z"

# gpt-oss writes in any number of channels, of which only `final` is the reply.
_CHANNEL = r"<\|channel\|>(\w*)[^<]{0,99}(?:<\|constrain\|>\w*)?(?:<\|message\|>|\Z)"
_CONTROL = r"<\|(?:end|return|call)\|>|<\|start\|>(?:assistant)?"
# Without control tokens, a channel's name runs into its neighbours: "analysisWe add.assistantfinal7".
_BARE_CHANNEL = (
    r"(?s)(?:assistant|\A(?=analysis.*assistantfinal|(?:analysis|final)(?:[^\W_a-z]|[\"*$\\])))"
    r"(analysis|commentary|final)"
)


def markers_in(added_tokens: Container[str]) -> Markers | None:
    """The markers that a tokenizer has tokens for."""
    for markers in MARKERS:
        if all(token in added_tokens for token in markers.tokens):
            return markers
    return None


def opens_thinking(prompt: str) -> bool:
    """Whether a rendered prompt ends on an opening mark, so that the reply starts inside its thinking."""
    return prompt.rstrip().endswith(tuple(markers.opens.rstrip() for markers in MARKERS))


def ends_in_thinking(text: str) -> bool:
    """Whether the last thinking that `text` opens is never closed."""
    channels = _channels(text.strip())
    if len(channels) > 1:
        return channels[-1][0] != "final"
    marks = list(_marks(text))
    return bool(marks and marks[-1]["opens"])


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible), for the marks of any family in `MARKERS`.

    Thinking may be unclosed, when it was cut off, or end at a lone closing mark, when the chat
    template opened it.
    """
    channels = _channels(text.strip())
    in_channels = [words for name, words in channels if name != "final"]
    in_marks, visible = _split_at_marks("\n".join(words for name, words in channels if name == "final"))
    thinking = "\n".join(part.strip() for part in [*in_channels, *in_marks] if part.strip())
    return thinking, re.sub(_FRAMING, "", visible).strip()


def _channels(text: str) -> list[tuple[str, str]]:
    """The name and words of each of gpt-oss's channels. Any other text is one final channel."""
    opening, *rest = re.split(_CHANNEL if "<|channel|>" in text else _BARE_CHANNEL, text)
    if not rest:
        return [("final", text)]
    named = [("analysis", opening), *zip(rest[::2], rest[1::2], strict=True)]
    return [(name, re.sub(_CONTROL, "", words)) for name, words in named]


def _split_at_marks(text: str) -> tuple[list[str], str]:
    thinking: list[str] = []
    visible: list[str] = []
    inside, start = False, 0
    for mark in _marks(text):
        opened_by_template = start == 0 and not mark["opens"]
        (thinking if inside or opened_by_template else visible).append(text[start : mark.start()])
        inside, start = bool(mark["opens"]), mark.end()
    (thinking if inside else visible).append(text[start:])
    return thinking, "".join(visible)


def _marks(text: str) -> Iterator[re.Match[str]]:
    """The marks that open or close thinking, without those that a sentence only talks about."""
    inside = named_an_opening = False
    for mark in re.finditer(ANY_MARK, text):
        before, after = text[max(0, mark.start() - 3) : mark.start()], text[mark.end() : mark.end() + 2]
        is_quoted = re.search(_QUOTE_OPENS, before) and re.match(_QUOTE_CLOSES, after)
        in_sentence = re.search(_SENTENCE_GOES_ON, before) and re.match(r" [a-z]|[.,)]| ?[一-鿿]", after)
        # Thinking can be closed in mid-sentence, as when its budget runs out, but is not opened there.
        may_close = not mark["opens"] and (inside or not named_an_opening)
        if is_quoted or (in_sentence and not may_close):
            named_an_opening = named_an_opening or bool(mark["opens"])
        else:
            inside = bool(mark["opens"])
            yield mark
