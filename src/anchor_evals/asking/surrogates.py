"""A reply that was cut inside a character. Half a surrogate pair can be neither sent on nor saved."""

from inspect_ai.model import ModelOutput

_TEXT_FIELDS = {"text": ("text",), "reasoning": ("reasoning", "summary")}


def mend_surrogates(output: ModelOutput) -> None:
    """Put U+FFFD, the replacement character, for each half that stands alone."""
    output.completion = _whole(output.completion)
    for choice in output.choices:
        if isinstance(choice.message.content, str):
            choice.message.content = _whole(choice.message.content)
            continue
        for part in choice.message.content:
            for name in _TEXT_FIELDS.get(part.type, ()):
                if text := getattr(part, name):
                    setattr(part, name, _whole(text))


def _whole(text: str) -> str:
    # By way of UTF-16, two halves that a stream delivered apart are joined again.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
