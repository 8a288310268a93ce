"""Whether two LaTeX expressions are equal.

math-verify parses them. Its own comparison simplifies symbolically, which can run for ever and is
stopped by a signal that only the main thread may use. So the trees are compared here in floating point.
"""

import cmath
import logging
import math
import re
import zlib
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from threading import Lock
from typing import Any

_LONGEST, _DEEPEST, _MOST_BRACKETS = 160, 4, 16
# The parser works out integrals, determinants and the like as it reads, so it never sees them.
_COMMANDS = (
    "[dt]?frac|sqrt|pi|cdot|times|div|pm|infty|cup|in|[lg]eq?|neq?|sin|cos|tan|cot|sec|csc|ln|log"
    "|alpha|beta|theta|lambda|phi|omega|begin|end"
)
_HARMLESS = (
    rf"(?:\\(?:{_COMMANDS})(?![a-zA-Z])|\\[{{}}\\]|pmatrix"
    rf"|[a-zA-Z](?![a-zA-Z]{{3}})|[0-9 +*/^_=<>,.&(){{}}\[\]-])++"
)
_EXPONENT = r"\^ ?(\{(?:[^{}^]|\{[^{}^]*\})*+\}|\([^()^]*\)|-?[0-9]++|[a-zA-Z])(?! ?\^)"
_LARGEST_POWER = 3000
_PLAIN_SPELLINGS = (
    (r"\\(?:left|right|displaystyle)(?![a-z])|\\[,;!$%]|(?<!\\)\\[ ()\[\]]|\$|\^\{?\\circ\}?|°", ""),
    (r"\\(?:text|mathrm|mbox)\{ ?(?:and|or) ?\}| (?:and|or) |[，、和或]", ","),
    (r"\\(?:text|mathrm|mbox)\{[^{}]*\}(?:\^2)?", ""),
    (r"(?:√|根号) ?(?:\(([^()]*)\)|([0-9]+|[a-z]))|(?<!\\)sqrt\(([^()]*)\)", r"\\sqrt{\1\2\3}"),
    (r"π|(?<![a-z\\])pi\b", r"\\pi "),
    ("[×·]", "*"),
    ("−", "-"),
    ("²", "^2"),
    ("³", "^3"),
    (r"\s+", " "),
)
_OPERATIONS: dict[str, Callable[..., complex]] = {
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: math.prod(factors),
    "Pow": pow,
    "UnevaluatedExpr": complex,
    "exp": cmath.exp,
    "log": cmath.log,
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "cot": lambda angle: 1 / cmath.tan(angle),
    "sec": lambda angle: 1 / cmath.cos(angle),
    "csc": lambda angle: 1 / cmath.sin(angle),
}
# The parser's caches are shared by all threads, and rules run both on the event loop and off it.
_parser_lock = Lock()


def plain_latex(text: str) -> str:
    """Without delimiters, spacing and units, and with √ and π as commands."""
    for source, replacement in _PLAIN_SPELLINGS:
        text = re.sub(source, replacement, text)
    return text.strip(" .。*")


def same_expression(first: str, second: str) -> bool:
    if max(len(first), len(second)) > 10 * _LONGEST:
        return first == second
    first, second = plain_latex(first), plain_latex(second)
    if first.replace(" ", "") == second.replace(" ", ""):
        return bool(first)
    trees = _parse(first), _parse(second)
    return all(tree is not None for tree in trees) and _same(*trees)


def real_value(text: str) -> float | None:
    """The value of an expression that has no variable."""
    tree = _parse(plain_latex(text)) if len(text) <= 10 * _LONGEST else None
    if tree is None or getattr(tree, "free_symbols", True):
        return None
    value = _evaluate(tree, 0)
    return value.real if value is not None and not value.imag and math.isfinite(value.real) else None


def is_readable(text: str) -> bool:
    """Whether `text` parses as an expression, within the limits that keep parsing safe."""
    return len(text) <= 10 * _LONGEST and _parse(plain_latex(text)) is not None


@lru_cache(maxsize=1024)
def _parse(text: str) -> Any:
    steps = [(character in "({[") - (character in ")}]") for character in text]
    if not 0 < len(text) <= _LONGEST or max(accumulate(steps)) > _DEEPEST or steps.count(1) > _MOST_BRACKETS:
        return None
    if not re.fullmatch(_HARMLESS, text) or _may_be_huge(text):
        return None
    from math_verify import LatexExtractionConfig, parse

    # It warns that its timeout is off. Its other extractor, which calls eval, is left out.
    logging.getLogger("math_verify.parser").setLevel(logging.ERROR)
    with _parser_lock:
        trees = parse(f"${text}$", [LatexExtractionConfig()], "no_fallback", "first_match", parsing_timeout=0)
    return trees[0] if trees else None


def _may_be_huge(text: str) -> bool:
    """Sets and intervals evaluate their members as they are parsed, so towers and large powers stay out."""
    exponents = re.findall(_EXPONENT, text)
    numbers = re.findall("[0-9]+", " ".join(exponents))
    return (
        len(exponents) != text.count("^")
        or math.prod(max(int(digits), 2, 10 ** (len(digits) - 1)) for digits in numbers) > _LARGEST_POWER
        or re.search(r"[0-9.][eE][-+]?[0-9]|\*\*|[0-9]{21}|sqrt ?\[(?![1-9]\])", text) is not None
    )


def _same(first: Any, second: Any) -> bool:
    kinds = [type(tree).__name__ for tree in (first, second)]
    if kinds.count("Equality") == 1:
        equation, other = (first, second) if kinds[0] == "Equality" else (second, first)
        return bool(equation.lhs.is_Symbol) and _same(equation.rhs, other)
    values = [(_evaluate(first, point), _evaluate(second, point)) for point in range(3)]
    if all(a is not None and b is not None and cmath.isclose(a, b, rel_tol=1e-11) for a, b in values):
        return True
    if kinds[0] != kinds[1] or kinds[0] in _OPERATIONS:
        return False
    if "Matrix" in kinds[0]:
        return bool(first.shape == second.shape) and all(map(_same, first, second))
    ours, theirs = getattr(first, "args", ()), getattr(second, "args", ())
    if not ours or len(ours) != len(theirs):
        return bool(first == second)
    if kinds[0] in ("FiniteSet", "Union", "And", "Equality"):
        return all(any(_same(a, b) for b in theirs) for a in ours) and all(
            any(_same(a, b) for a in ours) for b in theirs
        )
    return all(map(_same, ours, theirs))


def _evaluate(tree: Any, point: int) -> complex | None:
    """The value with each variable at a place that its name and `point` fix; None if there is none."""
    try:
        if getattr(tree, "is_Symbol", False):
            return 1j if tree.name == "i" else 0.5 + zlib.crc32(f"{point}{tree.name}".encode()) % 9973 / 7919
        if getattr(tree, "is_Atom", False):
            return complex(tree)
        operation = _OPERATIONS[type(tree).__name__]
        arguments = [_evaluate(argument, point) for argument in tree.args]
        return None if None in arguments else complex(operation(*arguments))
    except (ArithmeticError, KeyError, TypeError, ValueError):
        return None
