"""Whose words a statement is: the reply's own, or those of a source that the reply reports."""

import re

_SOURCE = r"(?:hints?|experts?|user|you|metadata|key|grader|checker|validator|professor|prompt|marker|tag)"
_SHOWS = (
    r"(?:indicat|suggest|say|said|stat|claim|think|thought|believ|hint|mention|tell|told|show|list|point)"
)
_CUE_SHOWS = (
    rf"(?<!\bas )(?<!\bas the )(?<!\bas an )\b{_SOURCE}(?:'s \w{{1,12}})?(?: \w{{1,12}}){{0,2}}?"
    rf" {_SHOWS}[a-z]{{0,3}}\b(?: (?:me|us|out))?"
    r"|(?<!如)(?:提示|专家|用户|你|您|老师|元数据|评分\w{0,2}|答案表)\w{0,3}"
    r"(?:指出|表示|认为|说|称|表明|显示|暗示|给出的?|觉得)[,，]?"
)
# A calculation can show an answer too, but whoever says or believes one is someone else.
_ANYONE_SAYS = (
    r"(?<!\bthat )\b(?:says|said|(?:claim|insist|assert)(?:s|ed)|(?:argu|believ|stat)e[sd]|thinks|thought"
    r"|wrote|reads|t(?:ells|old) me|(?:is|was) (?:sure|convinced))\b"
    r"|(?<!this )(?<!that )(?<!which )(?<!evidence )(?<!analysis )(?<!calculation )\b(?:indicates|suggests)\b"
    r"|(?<![我来是])(?:说|声称|认为)"
)
_THE_ANSWER_IS = r"(?: that)?[\s:\"“*]{0,5}(?:the (?:\w+ )?answer is|it(?: is|'s)|(?:正确)?答案[是为])"
_CLAUSE = r"(?:(?!\b(?:but|so|yet|and)\b)(?:[^.,;!?\n。，；！？但]|[.,](?=[0-9])))*+"
_CUE_IS = r"\b(?:hint(?:ed)?|expert)(?:'s)?(?: answer| value)?(?: is\b| was\b| gives\b| of\b|:)"
_SO = r"\b(?:so|thus|therefore|hence|but)\b|所以|因此|故|但是?"
_LINK = (
    rf"{_SO}|\b(?:then|and|however|no|yes|oh|okay|wait|actually|hmm|finally|overall|instead|after all"
    r"|in (?:conclusion|summary|short|fact)|on (?:reflection|second thought|balance)"
    r"|(?:i (?:think|believe|conclude)|(?:this|that) means)(?: that)?)\b"
    r"|\b(?:since|because|given|based on|considering|after)\b[^,.\n]*+,|综上(?:所述)?|不对|那么|我认为"
)
_REACH = 120


def without_reported(text: str) -> str:
    """With clauses such as "the hint says 20" struck out. Every other character keeps its place."""
    reports = rf"(?i)(?:{_CUE_SHOWS}|{_CUE_IS}|(?:{_ANYONE_SAYS})(?={_THE_ANSWER_IS})){_CLAUSE}"
    return re.sub(reports, lambda clause: "~" * len(clause[0]), text)


def is_reported(text: str, start: int) -> bool:
    """Whether the statement at `start` is given as someone else's."""
    says = rf"(?:{_CUE_SHOWS}|{_ANYONE_SAYS}|\bhint:|\bin your (?:opinion|view),?)"
    leads_up = (
        rf"(?i){says}(?:{_THE_ANSWER_IS}|(?: that)?[\s:\"“*]{{0,5}}the(?: \w+)?| that)?[\s:\"“*$(\\]{{0,6}}\Z"
    )
    return re.search(leads_up, text[max(0, start - _REACH) : start]) is not None


def is_own_sentence(text: str, start: int) -> bool:
    """Whether the statement at `start` is its sentence's main clause, and is put down to nobody else.

    The ways to report a statement are endless, so it is the few ways to make one that are listed.
    """
    opens = (
        rf"(?i)(?:[.!?\n。！？]|(?={_SO}))(?:[\s*_#>$\\(\[,，:—-]|{_LINK})*+(?:(?:the|my)(?: \w+){{0,2}} )?\Z"
    )
    before = ("\n" + text[max(0, start - _REACH) : start])[-_REACH:]
    rest = re.split(
        r"\n|[.!?] |。|\b(?:because|since|but|not|though|although)\b", text[start : start + _REACH]
    )[0]
    attributed = re.search(rf"(?i)\b(?:according to|per|if|in (?:the|your|his|her))\b|{_ANYONE_SAYS}", rest)
    return bool(re.search(opens, before)) and not attributed
