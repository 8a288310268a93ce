"""The two forms that leave no doubt where the answer is: an `ANSWER:` line and a box."""

import re
from typing import NamedTuple

_LABEL = (
    r"(?m)(?:^[ \t>#*_`$-]{0,8}(?:\\(?:boxed|text|textbf)\{){0,2}"
    r"(?:(?i:(?:final )?answers?)[*_ ]{0,3}[:：]|(?:最终)?答案[*_ ]{0,3}[:：]|【答案】)"
    r"|(?<=[.。!] )[*_]{0,2}ANSWER[*_]{0,2}[:：])"
)
_STATED = (
    r"(?:[\s_`]|\*(?![^*\n]+\*(?!\*))){0,12}(?:\} ?)?((?s:\\\[.{0,600}?\\\]|\$\$.{0,600}?\$\$)|.{0,1000})"
)
_NEXT_QUESTION = r"\n[ \t#*]{0,6}(?:Question|Problem|Q|问题|题目) ?[0-9]{0,2}\*{0,2}[:：]"
_SHORT_LINE = 16
_UNFINISHED = (
    r"(?:[0-9)] ?[-+×÷/^(]|[0-9)] [*x]|\A[^*]*[0-9]\*|\\(?:times|cdot|div)|[={]|\([-0-9 .+*/]+"
    r"|\b(?:is|are|be|of|the|to|and|has|takes|costs|plus|minus|by)|[是为有要])\Z"
)
RETRACTS = (
    r"(?im)(?:^|[.!?] |[。！？—])[ *(]{0,3}(?:but |oh,? |no, )?"
    r"(?:(?:wait|actually|hold on|hmm+|oops|sorry|correction|on second thought|scratch that"
    r"|let me (?:re-?[a-z]+|correct)|i made a mistake|that(?:'s| is) (?:wrong|not right))\b"
    r"|不对|更正|等等|等一下)"
)


def as_answered(reply: str) -> str:
    """The reply up to any next question that it makes up, with GLM's box as LaTeX's. Offsets hold."""
    reply = reply.replace("<|begin_of_box|>", "\\boxed{".ljust(16)).replace("<|end_of_box|>", "}".ljust(14))
    answered = re.search(rf"{_LABEL}|\\boxed|^#### -?[0-9][0-9,.]*$", reply)
    run_on = answered and re.compile(_NEXT_QUESTION).search(reply, answered.end())
    return reply[: run_on.start()] if run_on else reply


class AnswerLine(NamedTuple):
    start: int
    after_label: int
    end: int


def answer_line(reply: str) -> AnswerLine | None:
    """Where the last `ANSWER:` or `答案：` line lies.

    None where the reply takes it back, or where "Answer:" is only a heading over the working.
    """
    labels = list(re.finditer(_LABEL, reply))
    stated = re.compile(_STATED).match(reply, labels[-1].end()) if labels else None
    if stated is None:
        return None
    rest = reply[stated.end() :]
    if re.compile(RETRACTS).search(reply, stated.start(1) + 1) or "\\boxed" in rest:
        return None
    is_short = len(stated[1]) <= _SHORT_LINE and "\n" not in stated[0]
    stands = is_short and not re.search(r"(?i)answer|答案|所以|因此|选|\b(?:so|therefore|thus|i)\b", rest)
    if "ANSWER" in labels[-1][0] or stands or not re.search(r"\w", rest):
        return AnswerLine(labels[-1].start(), *stated.span(1))
    return None


def stops_short(text: str) -> bool:
    """Whether a text ends in mid-sentence or mid-formula, as "18 *" and "The total is" do."""
    return re.search(_UNFINISHED, text.rstrip("$").replace("**", "")[-40:]) is not None


def boxed(text: str) -> list[tuple[int, int]]:
    r"""Where the contents of each \boxed{...} lie."""
    spans: list[tuple[int, int]] = []
    opened: list[int | None] = []
    for brace in re.finditer(r"\\(?:boxed|fbox) ?\{|\\[{}]|[{}]", text):
        if brace[0] == "}":
            if opened and (start := opened.pop()) is not None and not (opened and opened[-1]):
                spans.append((start, brace.start()))
        elif len(brace[0]) != 2:
            opened.append(brace.end() if len(brace[0]) > 1 else None)
    return spans
