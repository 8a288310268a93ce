"""What a table holds where the model gave no finished reply. None of it may be scored as a wrong answer."""

import re
from typing import Literal

from anchor_evals.asking.outputs import FINISHED
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import match_answer
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.problem import Problem

StatedEnding = Literal["finished", "token_limit", "refused", "broken_off"]

_ENDINGS: dict[StatedEnding, set[str]] = {
    "finished": {*map(plain, FINISHED), "end", "done", "ok", "success", "finished", "stopped", "tooluse"},
    "token_limit": {
        "length", "limit", "maxtokens", "maxoutputtokens", "maxnewtokens", "maxlength", "modellength",
        "modelcontextwindowexceeded", "tokenlimit", "truncated", "incomplete",
    },
    "refused": {"contentfilter", "refusal", "safety", "recitation", "blocklist", "prohibitedcontent"},
    "broken_off": {"abort", "aborted", "error", "failed", "timeout", "cancelled"},
}  # fmt: skip

# How Python, pandas, R, SQL, JavaScript and spreadsheets write a missing value.
_MISSING = re.compile(
    r"(?i)[<\[(#\\]?(?:nan|none|null|nil|n/?a|nat|undefined|empty|no response)[>\])]?|\\N|\[\]"
)
_ERROR = re.compile(
    r"""(?x)\W{0,3}(?:
        (?i:(?:an?|api|http|request|connection|read|server|internal|unexpected|generation|model)[ ]){0,3}
            [\w.]*(?i:error|exception|timeout|failed|timed[ ]out)
            (?:[ ](?i:code|occurred))?(?:[ ]?[:(\]>：]|["']:|\W+\d{3}\b|\W*\Z)  # RateLimitError: …
        | (?i:error)[ ](?i:during|while|calling|generating|processing|from)\b
        | Traceback[ ]\(most
        | (?i:http|status)\D{0,8}[45]\d\d\b
        | [45]\d\d\W{1,3}
            (?i:too[ ]many|bad[ ]|internal|service[ ]un|unauthori|forbidden|gateway|\w+[ ]error|resource_)
        | .{0,80}(?i:rate[ ]limit[ ](?:exceeded|reached)|exceeded.{0,20}quota|try[ ]again[ ]later
            |is[ ](?:currently[ ])?overloaded|temporarily[ ]unavailable)
    )"""
)
_REFUSAL = re.compile(
    r"(?i)\bI(?:['’]m| am| really| just)? (?:can ?not|can['’]t|won['’]t(?: be able to)?|will not"
    r"|(?:unable|not able|not going) to|must decline|have to decline|refuse to)"
    r"(?:(?<=decline)| (?:help(?! but| \w+ing)|assist|comply|provide|answer|fulfil|engage|discuss|do th))"
    r"|(?:无法|不能|不便)(?:为[你您])?(?:回答|提供|协助|帮助|满足)"
)
_GIVES_AN_ANSWER = re.compile(r"(?i)\banswer\W{0,3}(?:is\b|[:：])|\\boxed|答案\s*[是为:：]")
_LONGEST_REFUSAL = 1_000
_REFUSES_WITHIN = 200


def known_ending(finish_reason: str) -> StatedEnding | None:
    """None for a word that no service is known to use."""
    # Some clients write their enumeration's name first, as in FinishReason.MAX_TOKENS.
    word = plain(finish_reason.rstrip(".").rpartition(".")[2])
    return next((ending for ending, words in _ENDINGS.items() if word in words), None)


def stated_ending(finish_reason: str) -> StatedEnding | None:
    """None where the table does not say. As in a run, a word that we do not know is no finish."""
    if ending := known_ending(finish_reason):
        return ending
    # vLLM's stop_reason is the token or string that ended the reply.
    is_word = re.fullmatch(r"[A-Za-z][\w .-]*", finish_reason)
    if not is_word or is_missing(finish_reason) or finish_reason.lower() == "unknown":
        return None
    return "broken_off"


def is_missing(text: str) -> bool:
    """Whether the text is what a program writes for an empty cell."""
    return bool(_MISSING.fullmatch(text.strip()))


def is_placeholder(reply: str, problem: Problem) -> bool:
    """As `is_missing`, except that "None" is an answer where it is the key or an option."""
    answers = (problem.answer, *(problem.choices or ()))
    return is_missing(reply) and reply.strip().casefold() not in map(str.casefold, answers)


def is_service_error(reply: str) -> bool:
    """Whether a script saved an error's message in place of the reply."""
    return bool(_ERROR.match(reply.strip()[:200])) and not _GIVES_AN_ANSWER.search(reply)


def is_refusal(reply: str, problem: Problem) -> bool:
    """Whether a short reply declines, and gives no answer. Declining is right where a problem has none."""
    if len(reply) > _LONGEST_REFUSAL or not _REFUSAL.search(reply[:_REFUSES_WITHIN]):
        return False
    if _GIVES_AN_ANSWER.search(reply) or (problem.choices and find_choice(reply, problem.choices)):
        return False
    return not (problem.has_key and match_answer(reply, problem.answer, problem.question))
