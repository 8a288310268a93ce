"""Text in both languages at once, so that the two cannot drift apart in their numbers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Bilingual(NamedTuple):
    """The same words in English and in Chinese."""

    en: str
    zh: str


def listed(values: Iterable[object]) -> Bilingual:
    """Values with the commas of each language."""
    items = [str(value) for value in values]
    return Bilingual(", ".join(items), "、".join(items)) if items else Bilingual("none", "无")


def series(values: Sequence[int]) -> Bilingual:
    """Two or more values, with an English "and" before the last, as a question reads best."""
    return Bilingual(f"{listed(values[:-1]).en} and {values[-1]}", listed(values).zh)


def bracketed(groups: Iterable[Iterable[int]]) -> Bilingual:
    """Groups of numbers, each in brackets, such as coordinates."""
    items = [[str(number) for number in group] for group in groups]
    return Bilingual(
        ", ".join(f"({', '.join(item)})" for item in items),
        "、".join(f"（{'，'.join(item)}）" for item in items),
    )


def added(terms: Sequence[int]) -> str:
    """`2 + 3 = 5`, or a lone term by itself."""
    if len(terms) == 1:
        return str(terms[0])
    return f"{' + '.join(map(str, terms))} = {sum(terms)}"


def stretches(last: int, width: int) -> list[range]:
    """The numbers from 1 to `last`, cut up so that a working can take them `width` at a time."""
    # A single number left over joins the stretch before it.
    starts = range(1, last, width)
    return [range(start, end) for start, end in zip(starts, [*starts[1:], last + 1], strict=True)]
