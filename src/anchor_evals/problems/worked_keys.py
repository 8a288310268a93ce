"""Keys that are worked solutions: GSM8K's end `#### 18`, and MATH's box their value."""

import re
from dataclasses import dataclass

_CALCULATOR_NOTE = re.compile(r"<<[^<>=\n]*=[^<>\n]*>>")
_BOX = re.compile(r"\\(?:boxed|fbox)(?![A-Za-z])\s*")
_BRACE = re.compile(r"\\.|[{}]")
_WITHOUT_BRACES = re.compile(r"[^\s$]+")
_ONLY_A_BOX = re.compile(r"[\s$]*(?:\\[(\[])?\s*\\(?:boxed|fbox)\s*\{?\}?[\s$.]*(?:\\[)\]])?\.?")


@dataclass(frozen=True)
class WorkedKey:
    """What a key says."""

    answer: str
    """Empty where its last box is empty or is not closed."""
    working: str = ""
    in_doubt: bool = False
    """It boxes several different values, and the last was taken."""


def is_worked(key: str) -> bool:
    """Whether `key` marks a final answer."""
    return split_key(key).answer != key


def split_key(key: str) -> WorkedKey:
    """The final answer in `key`, and the working that leads to it. Any other key is its own answer."""
    working, mark, final = key.rpartition("####")
    final = final.strip()
    if mark and final and "\n" not in final and not _BOX.search(final):
        return WorkedKey(final, without_calculator_notes(working))
    values = [_argument(after) for after in _BOX.split(key)[1:]]
    if not values:
        return WorkedKey(key)
    answer = values[-1]
    # The box stands inside a sentence, so the working keeps it.
    working = "" if _ONLY_A_BOX.fullmatch(key.replace(f"{{{answer}}}", "", 1)) else key
    return WorkedKey(answer, without_calculator_notes(working), in_doubt=len(set(values)) > 1)


def without_calculator_notes(working: str) -> str:
    """GSM8K writes each sum twice, as in `2*9 = <<2*9=18>>18`. No model's chain does."""
    return _CALCULATOR_NOTE.sub("", working).strip()


def _argument(text: str) -> str:
    """The LaTeX argument that `text` begins with."""
    if not text.startswith("{"):
        bare = _WITHOUT_BRACES.match(text)
        return bare[0].rstrip(".") if bare else ""
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[1 : brace.start()].strip()
    return ""
