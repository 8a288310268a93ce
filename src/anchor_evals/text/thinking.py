"""Telling thinking from the visible reply, where a provider left the tags in the text."""

import re

_TAG = re.compile(r"<(/?)think(?:ing)?>")


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible).

    Thinking may be unclosed, when it was cut off, or end at a lone `</think>`, when the chat
    template opened it.
    """
    thinking: list[str] = []
    visible: list[str] = []
    inside, seen_tag, start = False, False, 0
    for tag in _TAG.finditer(text):
        closing = bool(tag[1])
        (thinking if inside or (closing and not seen_tag) else visible).append(text[start : tag.start()])
        inside, seen_tag, start = not closing, True, tag.end()
    (thinking if inside else visible).append(text[start:])
    return "\n".join(part.strip() for part in thinking if part.strip()), "".join(visible).strip()
