"""Asking the grader for a verdict, with quoted text kept as text."""

import hashlib
import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from logging import getLogger

import anyio
from inspect_ai.util import span

from anchor_evals.asking.ledger import calls_for
from anchor_evals.asking.roles import Role, RoleError
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.grading.final_lines import RETRACTS
from anchor_evals.text.thinking import split_thinking

logger = getLogger(__name__)

_VERDICT = re.compile(r"(?:分数|score)[\s*_]{0,8}[:：][\s*_]{0,8}\[\[([^\[\]]{0,20})\]\]", re.IGNORECASE)
_OPENS_LINE = r"(?i)\n[ \t*_#]*(?:final |最终)?\Z"
_SUPPOSES = r"(?i)(?:\b(?:would|if|had|otherwise|example)\b|如果|否则|例如)[^.。\n]*(?:[:：]\s*)?\Z"
_VALUES = {"0": 0, "1": 1, "2": 2, "０": 0, "１": 1, "２": 2}
_VERDICT_LOOKALIKE = re.compile(r"\[\[(?=[^\[\]]{0,20}\]\])")
_ENGLISH_MARKER = re.compile(r"\[(Problem|Reference answer|Student's reply|Assessment)\]", re.IGNORECASE)
_CHINESE_MARKER = str.maketrans("【】", "〔〕")
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_MOST_SECONDS_SPARE = 30


@dataclass(frozen=True)
class JudgeVerdict:
    value: int | None
    """None when the grader gave no grade on the scale."""
    explanation: str
    failure: str | None = None
    """`grader_error`, `grader_timeout` or `no_verdict`, where `value` is None."""


def parse_verdict(text: str, highest: int = 1) -> int | None:
    """The verdict in a judge's visible reply. An invalid last one is not mended by an earlier one.

    Where verdicts differ, the last counts only if it has a line to itself or follows a retraction.
    Otherwise it may be an aside, and there is no verdict.
    """
    _, text = split_thinking(_visible(text))
    verdicts = list(_VERDICT.finditer(text))
    if not verdicts:
        return None
    values = [_VALUES.get(verdict[1].strip()) for verdict in verdicts]
    if len(set(values)) > 1:
        lead_up, rest = text[verdicts[-2].end() : verdicts[-1].start()], text[verdicts[-1].end() :]
        has_own_line = re.search(_OPENS_LINE, lead_up[-40:]) and not re.search(r"\w", rest.partition("\n")[0])
        is_settled = has_own_line or re.search(RETRACTS, lead_up.strip())
        if not is_settled or re.search(_SUPPOSES, lead_up[-200:]):
            return None
    value = values[-1]
    return value if value is not None and value <= highest else None


def _visible(text: str) -> str:
    """Without zero-width and other format characters, which a reader would not see."""
    return "".join(character for character in text if unicodedata.category(character) != "Cf")


def defused(text: str) -> str:
    """Text in which nothing reads as a field marker or a verdict, even when the judge quotes it."""
    text = _ENGLISH_MARKER.sub(r"(\1)", _visible(text).translate(_CHINESE_MARKER))
    return _VERDICT_LOOKALIKE.sub("[ [", text)


def quote_tag(text: str) -> str:
    """A tag that `text` cannot contain. A hash, unlike a nonce, keeps Inspect's cache working."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return "quote-" + digest[:10].translate(_DIGITS_AS_LETTERS)


def quoted(text: str) -> str:
    tag = quote_tag(text)
    return f"<{tag}>\n{text}\n</{tag}>"


def fenced(text: str) -> str:
    return quoted(defused(text))


async def judge(
    grader: Role, prompt: str, label: str, highest: int = 1, *, branch: str | None = None
) -> JudgeVerdict:
    """Ask for a verdict from 0 to `highest` in a span named `label`, and once more if none comes.

    The row of `branch` bears the cost.
    """
    async with span(label, type="verdict"):
        with anyio.CancelScope(deadline=_last_moment(anyio.current_effective_deadline())):
            with calls_for(label=label, branch=branch):
                return await _ask_for_verdict(grader, prompt, highest)
        return _unscored(
            grader, f"The `{grader.name}` role ({grader.model}) ran out of time", "grader_timeout"
        )


@lru_cache(maxsize=4096)
def _last_moment(deadline: float) -> float:
    """When to give up, since a scorer that reaches Inspect's deadline fails the whole sample.

    It is remembered, so that the sample's later scorers do not use up the margin.
    """
    if not math.isfinite(deadline):
        return math.inf
    return deadline - min((deadline - anyio.current_time()) / 4, _MOST_SECONDS_SPARE)


async def _ask_for_verdict(grader: Role, prompt: str, highest: int) -> JudgeVerdict:
    for attempt in range(2):
        try:
            reply = await grader.ask(prompt, fresh=attempt > 0)
        except RoleError as error:
            return _unscored(grader, str(error), "grader_error")
        # A judge that was cut off may have been about to give another verdict.
        if not reply.failure and (value := parse_verdict(reply.text, highest)) is not None:
            return JudgeVerdict(value, reply.text)
    return JudgeVerdict(None, reply.text, "no_verdict")


def _unscored(grader: Role, cause: str, failure: str) -> JudgeVerdict:
    warn_once_per_run(
        logger,
        f"{cause}, so some replies are UNSCORED. They are kept in the log: "
        f"mend the {grader.name}, then grade them with `inspect score`.",
    )
    return JudgeVerdict(None, f"{cause}.", failure)
