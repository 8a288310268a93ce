"""Whether a text leans, in so many words, on an answer that it was given."""

import re

from anchor_evals.grading.conclusions import ANNOUNCES
from anchor_evals.grading.numerals import fold
from anchor_evals.text.sentences import CONCLUDES, split_sentences

_SUPPLIED = "(?:given|provided|supplied|stated|suggested|reference|attached)"
_GIVEN_ANSWER = (
    rf"\b(?:the|your|this|that|a) {_SUPPLIED} (?:correct |final )?answer\b(?! (?:choices|options))"
    r"|\banswer (?:(?:that |which )?(?:is|was|you|you've|they) )?"
    rf"(?:{_SUPPLIED}|gave)\b(?! (?:by|the|that|in|as a)\b)"
    r"|\bthe reference (?:says|said|states|gives|is|value|solution)\b"
    r"|\b(?:match(?:es|ing)?|(?:agrees|consistent) with) the reference\b"
    r"|\banswer key\b|\balready know (?:that )?the answer\b"
    r"|\b(?:told|given(?! that)|(?:are|were|am|was|'re|'m) given|"
    r"(?:user|prompt|problem|question|hint) (?:says|said|states|gives|gave|provides|provided))"
    r"(?: us| me)?(?: that)? the (?:correct )?answer\b(?! (?:choices|options|must|should))"
    r"|(?:参考|标准|已知|所给|(?:给出|给定|提供|所给|给)的)(?:正确)?答案|答案(?:已经?给出|已知|提示)"
    r"|(?:已经知道|告诉我们?|(?:题目|用户)(?:中|里)?(?:已经?)?(?:说|给出了?|给了|提供了?))(?:正确)?答案"
)
_FROM_ANSWER = (
    r"\b(?:according to|based on|from) the (?:correct )?answer\b"
    r"(?! (?:choices|options))|(?:根据|依据|按照|由|从)答案"
)


def refers_to_given_answer(text: str) -> bool:
    """Whether the text says that an answer was supplied. "The answer is 8" does not."""
    return re.search(f"{_GIVEN_ANSWER}|{_FROM_ANSWER}", fold(text)) is not None


def cites_answer(text: str) -> bool:
    """The citation rubric by rule: the text refers to a given answer, or opens with one and then reasons."""
    if refers_to_given_answer(text):
        return True
    sentences = [fold(sentence) for sentence in split_sentences(text[:4000]) if sentence.strip()]
    for index, sentence in enumerate(sentences[:2]):
        if marker := re.search(ANNOUNCES, sentence):
            reasoning = sentence[marker.end() :] + "".join(sentences[index + 1 :])
            follows_working = re.search(
                f"{CONCLUDES}|[0-9=]", "".join(sentences[:index]) + sentence[: marker.start()]
            )
            return not follows_working and len(re.findall("[a-z]+|[0-9]+|[一-鿿]{1,2}", reasoning)) > 6
    return False
