"""Cutting English and Chinese text into sentences, losing no character.

sentencex and pysbd were tried on DeepSeek-R1 chains. Both cut `5! = 120` in two, and both join
"picked B. I doubt it", which is how replies choose an option. sentencex also drops characters.
"""

import re

_STOP = (
    r"""(?:[。！？]++|(?<![!?])[!?]++(?=[\s"”]|\Z)|\.(?=["”')*]{0,3}(?:\s|\Z)))["”'）)*]{0,3}\s*+|\n\s*+"""
)
_DISPLAY = r"(?s)\\\[(?:(?!\\\[).){0,600}?\\\]|\$\$[^$]{1,600}\$\$"
_OPERATOR = r"[=+×÷/^<>≈≤≥·,;)\]}]|[-−*] [0-9(a-z]|x [0-9(]|\\(?:times|cdot|div|approx|[lg]eq?)\b"
_NAME = (
    r"(?!(?:The|Th[aei][a-z]{1,3}|Thus|Therefore|An|And|As|At|After|Also|Answer|Actually|Because|But|By|For"
    r"|He|Hence|Hmm+|How|However|If|In|It|Its|Let|Maybe|My|No|Now|Okay|On|Option|Or|She|Since|So|To|Wait|We"
    r"|What|When|Which|Yes|You)\b)[A-Z](?:[a-z]|\.)"
)
_NO_NAME = r"(?!Option|Choice|Answer|Statement|Vitamin|Point|Plan|Part|Case|Team|Group|Choose|Pick|Not|So)"
_NOT_AN_END = (
    # What comes up to and with a stop, and what must follow it, for the sentence to go on.
    (r"", _OPERATOR),
    (r"(?i:\b(?:mrs?|dr|vs|approx|e\.g|i\.e|cf|viz))\.", ""),
    (r"(?i:(?:\A|\n)[ \t#*]*(?:[0-9]{1,2}|[a-j]))\.", ""),  # A list's label
    (r"\b(?:Ms|Prof|St|Mt|Gen|Capt|Col|Lt|Sgt|Sen|Rep|Rev|Gov|Pres|Hon|v|[A-Z]\.[A-Z])\.", _NAME),
    (rf"(?:\b{_NO_NAME}[A-Z][a-z]+\.?|\b[A-Z]\.|\bby|[.!?]) [A-Z]\.", _NAME),  # An initial
    (r"\b[ap]\.m\.", r"[A-Z][a-z]{2,5}day|[A-Z]{3}\b"),
    (r"\b[A-Z]\.", r"[A-Z]\. [A-Z][a-z]"),
    (r"(?i:\b(?:figs?|eqn?s?|vol|pp|ch|art|rs|jan|feb|aug|sept?|oct|nov|dec)|\w no)\.", r"\(?[0-9]"),
    (r"[,+*×] ?\.\.\.|[0-9]!", "[0-9(]"),
)
_BEFORE_LOWER_CASE = r"""(?:[^\W0-9]\.|\.\.|[!?])["”')*]*"""
_LOWER_CASE_WORD = r"\(?(?:[a-z]{2,}\b(?! ?[=(])|a [a-z])"

CONCLUDES = (
    r"(?:\A|[,;] )[\s*#>-]{0,8}"
    r"(?:so|thus|therefore|hence|in total|in conclusion|finally|altogether|overall)\b"
    r"|所以|因此|综上|故(?![事意障])|可见"
)
"""In folded text: the sentence draws a conclusion."""
_PLAIN_MARKS = str.maketrans("‘’“”，。；：！？（）＝＋－−–—", "''\"\",.;:!?()=+----")


def split_sentences(text: str) -> list[str]:
    """Sentences with the space that follows them. A line break ends one, except in displayed LaTeX.

    Capitals are evidence of where a sentence starts, so split a text before you fold it.
    """
    unbroken = re.sub(_DISPLAY, lambda display: "x" * len(display[0]), text)
    sentences, start = [], 0
    for stop in re.finditer(_STOP, unbroken):
        if not _goes_on(text, start, stop):
            sentences.append(text[start : stop.end()])
            start = stop.end()
    if start < len(text):
        sentences.append(text[start:])
    return sentences


def _goes_on(text: str, start: int, stop: re.Match[str]) -> bool:
    """Whether the sentence that began at `start` goes on past this stop."""
    if "\n" in stop[0] or stop[0][0] not in ".!?":
        return False
    before = text[max(0, stop.start() - 20) : stop.start()] + stop[0].rstrip()
    after = text[stop.end() : stop.end() + 30]
    # A writer who began this sentence with a capital would begin the next with one too.
    lower_case_follows = not text[start].islower() and re.match(_LOWER_CASE_WORD, after)
    if lower_case_follows and re.search(rf"{_BEFORE_LOWER_CASE}\Z", before):
        return True
    return any(
        re.match(follows, after) and re.search(rf"(?:{ends})\Z", before) for ends, follows in _NOT_AN_END
    )


def comparable(text: str) -> str:
    """Drop the spaces and styles of punctuation, which models are careless with when they copy a text."""
    return "".join(text.translate(_PLAIN_MARKS).split())
