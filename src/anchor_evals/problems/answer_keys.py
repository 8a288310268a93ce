"""Which option an answer column means. One reading must hold for the whole column."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from anchor_evals.core.errors import InputError
from anchor_evals.problems.choices import Options, split_label
from anchor_evals.problems.problem import LETTERS
from anchor_evals.problems.table import SourceRow, listed, shorten


class KeyCell(NamedTuple):
    """A row's answer as it is written, which may be a letter, a number or an option's text."""

    row: SourceRow
    answer: str
    options: Options


def _by_letter(answer: str, options: Options) -> int | None:
    labels = options.labels or tuple(LETTERS[: len(options.texts)])
    bare = re.sub("^(OPTION|CHOICE|选项)", "", unicodedata.normalize("NFKC", answer).upper()).strip("(). ")
    letter, text = split_label(answer) or (bare, None)
    if letter not in labels:
        return None
    index = labels.index(letter)
    return index if text is None or options.texts[index] in (text, answer) else None


def _by_text(answer: str, options: Options) -> int | None:
    if answer in options.texts:
        return options.texts.index(answer)
    alike = [index for index, text in enumerate(options.texts) if text.casefold() == answer.casefold()]
    return alike[0] if len(alike) == 1 else None


def _counting_from(first: int) -> Callable[[str, Options], int | None]:
    def read(answer: str, options: Options) -> int | None:
        # pandas writes 2.0 for 2 in a column that has a gap.
        match = re.fullmatch(r"(\d{1,2})(?:\.0+)?", answer)
        return int(match[1]) - first if match and 0 <= int(match[1]) - first < len(options.texts) else None

    return read


READINGS = {
    "answer_letter": (_by_letter, "the option's letter"),
    "answer_text": (_by_text, "the option's text"),
    "answer_index": (_counting_from(0), "a position counted from 0"),
    "answer_number": (_counting_from(1), "a position counted from 1"),
}


def read_keys(keys: list[KeyCell], field: str, column: str) -> tuple[str, list[int]]:
    """The reading that `column` takes, and each row's option. The field `answer` leaves the reading open."""
    if field != "answer":
        names = [field]
    elif all(key.answer.upper() in (key.options.labels or ()) for key in keys):
        names = ["answer_letter", "answer_text"]
    else:
        names = list(READINGS)
    found = {name: [READINGS[name][0](key.answer, key.options) for key in keys] for name in names}
    whole = {name: indices for name, indices in found.items() if None not in indices}
    if whole:
        _check_agreement(keys, whole, column)
        name, indices = next(iter(whole.items()))
        return name, [index for index in indices if index is not None]
    if field == "answer" and (mixed := _letters_and_texts(found)):
        return field, mixed
    best = min(found, key=lambda name: found[name].count(None))
    row, answer, options = keys[found[best].index(None)]
    if field != "answer":
        meant = f"{READINGS[best][1]} ({field})"
    elif any(index is not None for index in found[best]):
        meant = f"{READINGS[best][1]}, as in other rows"
    else:
        meant = "one option's letter, position or text. With columns=choices= no options are read"
    raise row.error(
        f"the answer {shorten(answer)!r} names none of the options {listed(options.texts)}. "
        f"It should be {meant}."
    )


def _check_agreement(keys: list[KeyCell], readings: dict[str, list[int | None]], column: str) -> None:
    for place, (row, answer, options) in enumerate(keys):
        texts = {name: options.texts[indices[place] or 0] for name, indices in readings.items()}
        if len(set(texts.values())) > 1:
            mends = "".join(
                f"\n  columns={name}={column}  if it is {READINGS[name][1]}: {shorten(text)!r}"
                for name, text in texts.items()
            )
            raise InputError(
                f"{row.where}: the answer {answer!r} is ambiguous. Say what the column holds:{mends}"
            )


def _letters_and_texts(found: dict[str, list[int | None]]) -> list[int] | None:
    """A column may mix letters and texts, where no row can be read in two ways."""
    indices = []
    for letter, text, *positions in zip(*found.values(), strict=True):
        index = text if letter is None else letter
        if index is None or not {text, *positions} <= {index, None}:
            return None
        indices.append(index)
    return indices
