"""Where a reply gives its final answer, and which other sentences might. The key has no say in it."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from anchor_evals.grading.final_lines import RETRACTS, answer_line, as_answered, boxed, stops_short
from anchor_evals.grading.final_values import Conclusion, amounts, asked_terms, given_values, terms
from anchor_evals.grading.keys import NO_SOLUTION
from anchor_evals.grading.numerals import fold, preceded
from anchor_evals.grading.voices import is_own_sentence, is_reported
from anchor_evals.text.sentences import CONCLUDES, split_sentences

ANNOUNCES = (
    r"\banswer(?: to (?:the|this|your) [a-z]+)?[* ]{0,3}"
    r"(?:(?:is|should be|would be|must be|will be)\b(?! (?:not|in|correct|right|wrong|worth)\b):?|[:=])"
    r"|\bfinal answer\*{0,2}(?= ?\n)|答案\*{0,2}(?:应该?|就|确实)?(?:是|为|:)|【答案】"
    r"|(?<![回解])答:|(?<!#)####(?= -?[0-9][0-9,.]* *(?:\n|\Z))"
)
REPORTS = (
    r"\b(?:if|given|provided|supplied|reference|tempting|usual|classic|original|common|intuitive) "
    r"(?:the )?\Z|(?:参考|给出的|提供的|原题的?|常见的?)\Z"
)
# A conclusion lies at one end of a reply or the other, so no more than this is read of a huge one.
_READ, _LONGEST_STATEMENT = 20_000, 1_000
_CHECKS = r"\A[\s*#(-]*(?:(?:to |let'?s |let me |quick )?(?:double-)?(?:check|verif)|验证|检验|验算)"
_SUPPOSES = (
    r"\b(?:if|unless|otherwise|suppose|for (?:example|instance))\b|\A\W*(?:had|note|注)"
    r"|\b(?:the|an?) (?!final|correct|right|real|actual|true|exact|best|short|simple)[a-z-]+ answer\b"
    r"|如果|假如|要是|若(?!干)|否则|例如|比如"
)
# From a word for another problem or another's answer, up to where the reply comes back to its own.
_REMARK = (
    r"(?:\b(?:classic|usual(?:ly)?|famous|well-known|familiar|traditional|textbook|tempt[a-z]+|trap|version"
    r"|intuiti[a-z]+|at first (?:glance|sight)|(?:many|most|some) people|(?:might|may) (?:think|expect|say)"
    r"|(?:common|often|easy to) (?:mis[a-z]+|error|answer|assume|think|thought)[a-z]*|naive(?:ly)?"
    r"|(?:standard|original|different) (?:puzzle|problem|riddle)|(?:reference|provided|given) answer)\b"
    r"|经典|原题|常见|通常|直觉|乍一?看|很多人|误以为|容易|陷阱|套用?公式|另一[道个]题|那道题|那种情况|参考答案)"
    r".*?(?=\b(?:but|here|however|whereas|yet|(?:correct|final|actual|real) answer)\b"
    r"|但|本题|这里|这道题|其实|实际|(?:正确|最终)答案|[;；]|\Z)"
)
_NO_REMARK = r"(?:\b(?:unlike|not|n't|despite|than|from|(?:this|it) is)\b|不同于|不是|不像|[和与])[^,，;]*\Z"
_BARE = r"(?![0-9]\. \w)\W*(?:[0-9][0-9.,/:]*+\W*)?(?:(?:[a-z]++|[一-鿿])\W*){0,2}"
_COMES_BACK = r"\b(?:but|here|however|instead)\b|但|本题|这里|其实|实际"


class _Force(IntEnum):
    """How plainly a sentence offers what it holds as the answer."""

    RECAP = 0  # It checks the result, or repeats the question's numbers.
    SUPPOSED = 1
    PLAIN = 2
    CONCLUDING = 3  # It says "so", or uses the question's words.
    MARKED = 4  # It does both, or is bold, or is a bare answer at one end of the reply.
    ANNOUNCED = 5


class _Statement(NamedTuple):
    position: int
    text: str
    force: _Force


def find_conclusion(reply: str, answers: Callable[[str], bool], *, question: str = "") -> Conclusion | None:
    """The answer line, else the last of the reply's most forceful statements, with their rivals.

    `answers` says whether a text holds something of the kind asked for, right or wrong.
    """
    if len(reply) > 2 * _READ:
        reply = reply[:_READ] + "\n" + reply[-_READ:]
    reply = re.sub("[\u200b-\u200f\u2060\ufeff\r]", "", as_answered(reply))
    if line := answer_line(reply):
        text = reply[line.after_label : line.end].strip()
        first = re.split(r"(?:(?<=[a-z]{3})|(?<=[0-9)*]))[.!]\** |。", text)[0]
        text = first if answers(first) else text
        text = _in_boxes(text) or text.replace("**", "", text.count("**") % 2)
        return Conclusion(text.strip(), explicit=True)
    sentences = [sentence[-_LONGEST_STATEMENT:] for sentence in split_sentences(reply) if sentence.strip()]
    found = _statements([_without_remarks(sentence) for sentence in sentences], answers, question)
    if not found:
        return None
    best = max(reversed(found), key=lambda statement: statement.force)
    if _is_a_step(best, found[-1], sentences, question):
        best = found[-1]
    earlier, later = found[: found.index(best)], found[found.index(best) + 1 :]
    explicit = best.force == _Force.ANNOUNCED
    retracts = re.search(RETRACTS, "".join(sentences[best.position + 1 :]))
    unsure = bool(retracts) or best.force == _Force.RECAP or (not explicit and stops_short(reply.rstrip()))
    if boxed(sentences[best.position]):
        supposed = re.search(_SUPPOSES, fold(sentences[best.position]))
        return Conclusion(best.text, True, (), _texts(earlier) if supposed else (), unsure)
    if best.force < _Force.MARKED:
        rivals = [rival for rival in later if rival.force > _Force.RECAP]
        others = tuple(sentence for sentence in sentences if answers(sentence) and best.text not in sentence)
        return Conclusion(best.text, False, _texts(rivals), others, unsure)
    rivals = [rival for rival in later if rival.force > _Force.PLAIN or _comes_back(rival)]
    lesser = [other for other in later if other.force > _Force.SUPPOSED or not explicit]
    if not explicit:
        rivals += [rival for rival in earlier if rival.force == best.force and (later or rival.position == 0)]
        lesser += [other for other in earlier if other.force == best.force or other.position == 0]
    return Conclusion(best.text, explicit, _texts(rivals), _texts(lesser), unsure)


def _texts(statements: list[_Statement]) -> tuple[str, ...]:
    return tuple(statement.text for statement in statements)


def _is_a_step(statement: _Statement, last: _Statement, sentences: list[str], question: str) -> bool:
    """Whether the working goes on from `statement`, taking more of the question into the last sentence."""
    ends_reply = last.position == len(sentences) - 1 and last.force >= _Force.PLAIN
    if not ends_reply or statement.force == _Force.ANNOUNCED or "**" in statement.text:
        return False
    given, used = given_values(question), given_values("".join(sentences[: statement.position + 1]))
    if re.search(CONCLUDES, fold(statement.text)):
        return bool(given & used and (given - used) & given_values(last.text))
    return bool(given & used and (given - given_values(statement.text)) & given_values(last.text))


def _comes_back(statement: _Statement) -> bool:
    return statement.force == _Force.PLAIN and bool(re.search(_COMES_BACK, fold(statement.text)))


def _without_remarks(sentence: str) -> str:
    """Without what it says of another problem or answer: to name the trap is not to fall for it."""
    folded = fold(sentence)
    for remark in reversed(list(re.finditer("(?s)" + _REMARK, folded))):
        start, end = remark.span()
        comma = re.compile("[,，](?! (?:where|which|in which))").search(folded, start, end)
        if comma and preceded(_NO_REMARK, folded, start):
            end = comma.start()
        if "boxed" not in remark[0]:
            sentence = sentence[:start] + sentence[end:]
    return sentence


def _statements(sentences: list[str], answers: Callable[[str], bool], question: str) -> list[_Statement]:
    found: list[_Statement] = []
    given, asked = given_values(question), asked_terms(question)
    # A question of fact needs no working, so its answer comes first.
    is_fact = not given and not any(re.search(f"=|{CONCLUDES}", fold(text)) for text in sentences)
    checking = settled = answered = False
    for position, sentence in enumerate(sentences):
        folded = fold(sentence)
        checks = bool(re.search(_CHECKS, folded))
        concludes = bool(re.search(CONCLUDES, folded)) and not checks
        checking = checks or (checking and not concludes)
        announced = _announced(sentences, position, answers)
        if not announced and (not answers(sentence) or folded.rstrip().endswith(("?", "？"))):
            continue
        values = {quantity.number.value for quantity in amounts(folded)}
        shared = len(asked & terms(folded))
        echoes = shared >= max(len(asked) / 2, 1) and not (len(given) > 1 and values == given)
        is_bare = bool(re.fullmatch(_BARE, folded))
        bold = re.findall(r"\*\*([^*]*[^*:])\*\*(?!:)", folded)
        denies = bool(re.search(NO_SOLUTION, folded))
        supposes = re.search(_SUPPOSES, folded) or (settled and " would " in folded and not concludes)
        markers = [marker.start() for marker in re.finditer(ANNOUNCES, folded)][-5:]
        if markers and all(is_reported(folded, marker) for marker in markers) and not announced:
            force = _Force.SUPPOSED if found else _Force.RECAP
        elif boxed(sentence) or (announced and not supposes):
            # Only a sentence in the reply's own voice replaces an answer. Another casts doubt on it.
            is_own = boxed(sentence) or any(is_own_sentence(folded, marker) for marker in markers)
            force = _Force.ANNOUNCED if is_own or not answered else _Force.MARKED
        elif checking or (
            values and values <= given and not (concludes or echoes or is_bare or bold or denies)
        ):
            force = _Force.PLAIN if "=" in folded and not checking else _Force.RECAP
        elif supposes and (settled or not (bold or denies or concludes)):
            force = _Force.SUPPOSED
        elif (
            denies
            or any(map(answers, bold))
            or (concludes and echoes)
            or (is_bare and (position == 0 or (values and position == len(sentences) - 1)))
            or (is_fact and shared and not found)
        ):
            force = _Force.MARKED
        else:
            force = _Force.CONCLUDING if concludes or echoes or is_bare else _Force.PLAIN
        settled, answered = settled or force > _Force.PLAIN, answered or force == _Force.ANNOUNCED
        found.append(_Statement(position, announced or sentence, force))
    return found


def _in_boxes(sentence: str) -> str:
    boxes = boxed(sentence)
    if len(boxes) > 1 and re.compile(r"\b(?:or|and)\b|[或和]").search(sentence, boxes[-2][1], boxes[-1][0]):
        return " or ".join(sentence[start:end] for start, end in boxes[-2:])
    return sentence[slice(*boxes[-1])] if boxes else ""


def _announced(sentences: list[str], position: int, answers: Callable[[str], bool]) -> str:
    """What a sentence boxes, or puts after "the answer is"."""
    sentence, folded = sentences[position], fold(sentences[position])
    if boxed(sentence):
        return _in_boxes(sentence)
    for marker in reversed(list(re.finditer(ANNOUNCES, folded))[-5:]):
        stated = sentence[marker.end() :]
        if sentence.count("**", 0, marker.end()) % 2:
            stated = stated.replace("**", "", 1)  # It closes the marker's bold, and opens none.
        if not re.search(r"\w", stated):
            stated = "".join(sentences[position + 1 : position + 2])
        rest = fold("".join(sentences[position + 1 : position + 30]))
        heads_working = len(amounts(stated)) > 1 and re.search("(?m)" + CONCLUDES.replace(r"\A", "^"), rest)
        reported = preceded(REPORTS, folded, marker.start()) or is_reported(folded, marker.start())
        if not reported and answers(stated) and not heads_working:
            return stated.strip()
    return ""
