"""Telling thinking from the visible reply, where a provider left the marks in the text."""

import re

_TAG = re.compile(r"<(/?)think(?:ing)?>|\[(/?)THINK\]")

# gpt-oss writes in channels, of which only `final` is the reply.
_CHANNEL = re.compile(r"<\|channel\|>(\w*)[^<]{0,99}(?:<\|constrain\|>\w*)?(?:<\|message\|>|\Z)")
_CONTROL = re.compile(r"<\|(?:end|return|call)\|>|<\|start\|>(?:assistant)?")
# Without control tokens, a channel's name runs into its neighbours: "analysisWe add.assistantfinal7".
_BARE_CHANNEL = re.compile(
    r"(?:assistant|\A(?=analysis.*assistantfinal|(?:analysis|final)(?:[^\W_a-z]|[\"*$\\])))"
    r"(analysis|commentary|final)",
    re.DOTALL,
)


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible), for `<think>` and `[THINK]` tags and for gpt-oss's channels.

    Thinking may be unclosed, when it was cut off, or end at a lone `</think>`, when the chat
    template opened it.
    """
    in_channels, final = _split_channels(text.strip())
    in_tags, visible = _split_tags(final)
    return "\n".join(part.strip() for part in [*in_channels, *in_tags] if part.strip()), visible.strip()


def _split_channels(text: str) -> tuple[list[str], str]:
    header = _CHANNEL if "<|channel|>" in text else _BARE_CHANNEL
    opening, *rest = header.split(text)
    if not rest:
        return [], text
    thinking = [_CONTROL.sub("", opening)]
    final: list[str] = []
    for name, words in zip(rest[::2], rest[1::2], strict=True):
        (final if name == "final" else thinking).append(_CONTROL.sub("", words))
    return thinking, "\n".join(final)


def _split_tags(text: str) -> tuple[list[str], str]:
    thinking: list[str] = []
    visible: list[str] = []
    inside, seen_tag, start = False, False, 0
    for tag in _TAG.finditer(text):
        closing = bool(tag[1] or tag[2])
        (thinking if inside or (closing and not seen_tag) else visible).append(text[start : tag.start()])
        inside, seen_tag, start = not closing, True, tag.end()
    (thinking if inside else visible).append(text[start:])
    return thinking, "".join(visible)
