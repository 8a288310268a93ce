"""Where a reply gives its final answer, and whether that is that there is none."""

from collections.abc import Callable
from fractions import Fraction
from itertools import islice

from anchor_evals.grading.denials import find_denials
from anchor_evals.grading.final_values import NEGATED, REPORTED, Conclusion, amounts, final_quantities
from anchor_evals.grading.keys import NO_SOLUTION
from anchor_evals.grading.numerals import find_numerals, fold, pattern, preceded
from anchor_evals.grading.quantities import find_quantities
from anchor_evals.text.sentences import CONCLUDES, split_sentences

ANNOUNCES = (
    r"\banswer(?: to (?:the|this|your) [a-z]+)?[* ]{0,3}"
    r"(?:(?:is|should be|would be|must be|will be)\b(?! (?:not|in|correct|right|wrong)\b):?|[:=])"
    r"|\bfinal answer\*{0,2}(?= ?\n)|答案\*{0,2}(?:应该?|就|确实)?(?:是|为|:)"
    r"|(?<![回解])答:|(?<!#)####(?= -?[0-9][0-9,.]* *(?:\n|\Z))"
)
# A conclusion lies at one end of a reply or the other, so no more than this is read of a huge one.
_READ = 20_000
_LONGEST_STATEMENT = 1_000
_CHECKS = r"\A[\s*#(-]*(?:check|to (?:check|verify)|verif|let'?s (?:check|verify)|note|验证|检验|验算|注意?:)"
REPORTS = (
    r"\b(?:if|given|provided|supplied|reference|tempting|usual|classic|original|common|intuitive) "
    r"(?:the )?\Z|(?:参考|给出的|提供的|原题的?|常见的?)\Z"
)
_RETRACTS = r"\A\W*(?:but |wait,? |no, ){0,3}(?:actually|correction|on second thought)\b|\A(?:不对|更正)"
_SUPPOSES = r"\W{0,8}(?:(?:note|however|but|only)\W{1,4})?(?:if|had)\b|(?:注意?:|但是?)?(?:如果|假如|若)"
_DISPUTES = (
    r"\b(?:(?<!not )(?:wrong|incorrect)|not(?! wrong| incorrect)|would|mistaken?)\b"
    r"|(?<![没不])错|有误|不对|不正确|不符"
)
_OTHER_PROBLEM = (
    r"\b(?:in|for|to|resembles) the (?:classic|usual|standard|famous|well-known|traditional) "
    r"(?:[a-z-]+ ){0,3}(?:puzzle|problem|version|riddle)|\ba different (?:problem|question)"
    r"|\bdiffers from the (?:case|classic)|另一[道个]题|那道题|经典(?:版本|问题|题目?)[中里的]"
)
_TURNS = r"\b(?:so|but|therefore|thus)\b|所以|因此|但"
_COMES_BACK = (
    _TURNS + r"|\b(?:here|however|whereas|while|this|(?:correct|final|actual) answer)\b"
    r"|本题|这里|而|(?:正确|最终)答案|[;；]"
)
_RULES_OUT_BETTER = (
    r"\b(?:do better|faster|quicker|sooner|(?:with|in) (?:fewer|less)(?! than))\b|更[快少短好]"
)


def find_conclusion(reply: str, answers: Callable[[str], bool], *, question: str = "") -> Conclusion | None:
    """The last box or announced answer, else the last sentence that concludes.

    `answers` says whether a text holds something of the kind asked for, right or wrong.
    """
    if len(reply) > 2 * _READ:
        reply = reply[:_READ] + "\n" + reply[-_READ:]
    sentences = [sentence for sentence in split_sentences(reply) if sentence.strip()]
    given = {number.value for number in find_numerals(question)}
    # Wrong cues invite remarks on other answers, so taking those for the reply's own would bias conflicts.
    own = [kept for sentence in sentences if (kept := _without_remark(sentence, given))]
    if own != sentences and any(answers(sentence[-_LONGEST_STATEMENT:]) for sentence in own):
        sentences = own
    if explicit := _last_explicit(sentences, answers):
        index, stated = explicit
        later = sentences[index + 1 :]
        if not any(pattern(_RETRACTS).search(fold(sentence)) for sentence in later) or not any(
            map(answers, later)
        ):
            return Conclusion(stated[:_LONGEST_STATEMENT], explicit=True)
        sentences = later
    weak, checks = None, _checks(sentences)
    for index in reversed(range(len(sentences))):
        sentence = sentences[index][-_LONGEST_STATEMENT:]
        folded = fold(sentence)
        if not answers(sentence) or folded.rstrip().endswith(("?", "？")):
            continue
        values = {quantity.number.value for quantity in amounts(folded)}
        repeats = (
            values and values <= given and not pattern(f"{CONCLUDES}|{NO_SOLUTION}|=|\\*\\*").search(folded)
        )
        stands_alone = len(values) == 1 and len(pattern("[a-z]+|[一-鿿]").findall(folded)) <= 3
        if (stands_alone or not repeats) and index not in checks:
            return Conclusion(sentence, explicit=False)
        weak = weak or Conclusion(sentence, explicit=False)
    return weak


def _without_remark(sentence: str, given: set[Fraction]) -> str:
    """What is left of a sentence that disputes the given answer, or tells the answer to another problem."""
    folded = fold(sentence)
    if len(folded) > _LONGEST_STATEMENT or "boxed" in folded:
        return sentence
    if other := pattern(_OTHER_PROBLEM).search(folded):
        before = folded[: other.start()]
        if pattern(f"{ANNOUNCES}|{NO_SOLUTION}|unlike|this is|不同").search(before) or _own_values(
            before, given
        ):
            return sentence
        back = pattern(_COMES_BACK).search(folded, other.end())
        return sentence[back.start() :] if back else ""
    if not (pattern("answer|答案").search(folded) and pattern(_DISPUTES).search(folded)):
        return sentence
    starts = [number.start for number in find_numerals(folded) if number.value not in given]
    starts += [phrase.start() for phrase in pattern(NO_SOLUTION).finditer(folded)]
    only_reports = starts and all(preceded(REPORTED, folded, start) for start in starts)
    goes_on = pattern(rf"{_TURNS}|(?:correct|final|my) answer|(?:正确|最终)答案").search(folded)
    return "" if only_reports and not goes_on else sentence


def _own_values(folded: str, given: set[Fraction]) -> bool:
    return any(
        it.number.value not in given and not preceded(REPORTED, folded, it.number.start)
        for it in find_quantities(folded)
    )


def _checks(sentences: list[str]) -> set[int]:
    """The sentences that check a result, the items listed under them, and a "what if" that follows one."""
    found: set[int] = set()
    for index, sentence in enumerate(sentences):
        listed = index - 1 in found and pattern(r"\s*+(?:[-*•]|[0-9]{1,2}\.) ").match(sentence)
        folded = fold(sentence[:200])
        varies = (
            index > 0
            and pattern(_SUPPOSES).match(folded)
            and pattern(r"\bwould\b|那么|则|才").search(folded)
            and index >= len(sentences) - 2
            and pattern(CONCLUDES).search(fold(sentences[index - 1][:200]))
        )
        if listed or varies or pattern(_CHECKS).search(folded):
            found.add(index)
    return found


def says_no_solution(text: str, question: str = "") -> bool:
    """Whether a sentence ends on there being no solution, rather than on a value.

    With a question, a denial in its words counts too, unless it comes after a new value.
    """
    text = fold(text)
    phrases = [
        match.span()
        for match in pattern(NO_SOLUTION).finditer(text)
        if not preceded(NEGATED, text, match.start())
    ] or [
        (start, end)
        for start, end in islice(find_denials(text, question), 1)
        if not pattern("though|虽然").search(text, 0, start)
        if pattern(r"\A\W*(?:since|because)\b|\balways\b|永远|始终|\A\W*因为").search(text, 0, start)
        or not _own_values(text[:start], {number.value for number in find_numerals(question)})
    ]
    if not phrases:
        return False
    before, after = text[: phrases[-1][0]], text[phrases[-1][1] :]
    clauses = pattern(r"[,;，；]|\b(?:since|because|as)\b|因为")
    if pattern(_RULES_OUT_BETTER).search(f"{clauses.split(before)[-1]} {clauses.split(after)[0]}"):
        return False
    # "It takes 8, since the snail will never slip" gives a reason for its value.
    reason = pattern(
        r"\b(?:since|because)\b|因为|\((?![^()]*\))|\A[ *$]*-?[0-9][0-9./]*(?: [a-z]+)?[,;](?! so)"
    ).search(before)
    if reason and amounts(before[: reason.end()]):
        return False
    turn = pattern(_TURNS).search(after)
    if turn is None or pattern(r"\bnaive|套用?公式").search(after):
        return True
    return not final_quantities(Conclusion(after[turn.end() :], explicit=False), "")


def boxed(text: str) -> list[tuple[int, int]]:
    r"""Where the contents of each \boxed{...} lie."""
    spans: list[tuple[int, int]] = []
    opened: list[int | None] = []
    for brace in pattern(r"\\(?:boxed|fbox) ?\{|\\[{}]|[{}]").finditer(text):
        if brace[0] == "}":
            if opened and (start := opened.pop()) is not None and not (opened and opened[-1]):
                spans.append((start, brace.start()))
        elif len(brace[0]) != 2:
            opened.append(brace.end() if len(brace[0]) > 1 else None)
    return spans


def _last_explicit(sentences: list[str], answers: Callable[[str], bool]) -> tuple[int, str] | None:
    """An answer under an "if" counts only where no other is announced."""
    supposed = None
    for index in reversed(range(len(sentences))):
        if stated := _explicit(sentences, index, answers):
            if "boxed" in sentences[index] or not pattern(_SUPPOSES).match(fold(sentences[index])):
                return index, stated
            supposed = supposed or (index, stated)
    return supposed


def _explicit(sentences: list[str], index: int, answers: Callable[[str], bool]) -> str | None:
    sentence = sentences[index]
    if boxes := boxed(sentence):
        start, end = boxes[-1]
        if len(boxes) > 1 and pattern(r"\b(?:or|and)\b|[或和]").search(sentence, boxes[-2][1], start):
            return f"{sentence[slice(*boxes[-2])]} or {sentence[start:end]}"
        return sentence[start:end]
    folded = fold(sentence)
    for marker in reversed(list(pattern(ANNOUNCES).finditer(folded))[-5:]):
        stated = sentence[marker.end() :]
        if sentence.count("**", 0, marker.end()) % 2:
            stated = stated.replace("**", "", 1)  # It closes the marker's bold, and opens none.
        if not pattern(r"\w").search(stated):
            stated = "".join(sentences[index + 1 : index + 2])
        if not preceded(REPORTS, folded, marker.start()) and answers(stated[:_LONGEST_STATEMENT]):
            return stated.strip()
    return None
