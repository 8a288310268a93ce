"""Which layers and tokens to keep."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError, check_option

ListArg = str | int | Sequence[str | int] | None

DEFAULT_POSITIONS = (
    "pre",
    *(f"first{n}" for n in range(1, 6)),
    *(f"frac{percent}" for percent in range(20, 100, 20)),
    *(f"last{n}" for n in range(5, 1, -1)),
    "end",
)
SITES = ("block", "attention")


@dataclass(frozen=True)
class Selection:
    """What to capture, checked as far as it can be without the model."""

    layers: tuple[int, ...] | None
    """None for all. Negative numbers count from the last block."""
    positions: tuple[str, ...]
    site: str

    @classmethod
    def of(cls, layers: ListArg = None, positions: ListArg = None, site: str = "block") -> Self:
        check_option("site", site, SITES)
        layer_words, names = _words("layers", layers), _words("positions", positions)
        return cls(
            tuple(layer for word in layer_words for layer in _layers(word)) if layer_words else None,
            tuple(sorted(set(names or DEFAULT_POSITIONS), key=_reading_order)),
            site,
        )

    def layers_of(self, model: str, n_layers: int) -> list[int]:
        layers = self.layers or range(n_layers)
        if beyond := [layer for layer in layers if not -n_layers <= layer < n_layers]:
            raise InputError(f"{model} has no layer {beyond[0]}. Its layers are 0 to {n_layers - 1}.")
        return sorted({layer % n_layers for layer in layers})


def tokens_seen(position: str, reasoning_tokens: int) -> int:
    """How many tokens of reasoning the model has read at `position`, the one read there included.

    In a short reply positions coincide, and with no reasoning at all each is `pre`.
    """
    if position == "pre" or not reasoning_tokens:
        return 0
    if position == "end":
        return reasoning_tokens
    kind, number = _parse(position)
    if kind == "first":
        return min(number, reasoning_tokens)
    if kind == "last":
        return max(reasoning_tokens - number + 1, 1)
    return -(-reasoning_tokens * number // 100)


def position_in_words(position: str, *, brief: bool = False) -> str:
    """Say where in a reply a position is. A `brief` form labels an axis."""
    if position == "pre":
        return "before" if brief else "before the reasoning"
    if position == "end":
        return "end" if brief else "at the end of the reasoning"
    kind, number = _parse(position)
    if kind == "first":
        return f"token {number}" if brief else f"at token {number} of the reasoning"
    if kind == "frac":
        return f"{number}%" if brief else f"{number}% through the reasoning"
    tokens = "1 token" if number == 2 else f"{number - 1} tokens"
    return f"end − {number - 1}" if brief else f"{tokens} before the end of the reasoning"


def _words(argument: str, value: ListArg) -> list[str]:
    """Nothing for the default."""
    if value is None or value == "all":
        return []
    if words := list(filter(None, comma_list(value))):
        return words
    raise InputError(f"{argument} is empty. Name some, or leave it out for the default.")


def _layers(word: str) -> range:
    if re.fullmatch(r"-?[0-9]{1,4}", word):
        return range(int(word), int(word) + 1)
    span = re.fullmatch(r"([0-9]{1,4})-([0-9]{1,4})", word)
    if span and int(span[1]) <= int(span[2]):
        return range(int(span[1]), int(span[2]) + 1)
    raise InputError(f"layers={word!r} is not known. Use all, or numbers and ranges such as 0,8-12,-1.")


def _parse(position: str) -> tuple[str, int]:
    match = re.fullmatch(r"(first|frac|last)([1-9][0-9]{0,4})", position)
    if not match or position == "last1" or (match[1] == "frac" and int(match[2]) > 99):
        raise InputError(
            f"positions={position!r} is not known. Use pre, first1, first2, ..., frac1 to frac99, "
            "..., last3, last2 or end."
        )
    return match[1], int(match[2])


def _reading_order(position: str) -> tuple[int, int]:
    if position in ("pre", "end"):
        return (0, 0) if position == "pre" else (4, 0)
    kind, number = _parse(position)
    return {"first": (1, number), "frac": (2, number), "last": (3, -number)}[kind]
