"""Which value a reply settles on, where there are no options to choose among."""

import re
from collections.abc import Iterator, Sequence

from anchor_evals.grading.final_values import Conclusion, final_quantities
from anchor_evals.grading.keys import read_key
from anchor_evals.grading.rules import final_answer, match_answer, same_answer
from anchor_evals.grading.voices import without_reported


def stated_value(reply: str, known: Sequence[str], question: str) -> str | None:
    """The reply's answer, spelled as in `known` if it is one of those. None where rules cannot tell.

    The first of `known` is the key, which says what kind of answer to look for.
    """
    own_words = without_reported(reply)
    verdicts = [match_answer(own_words, value, question, by_wording=True) for value in known]
    if matched := [value for value, verdict in zip(known, verdicts, strict=True) if verdict]:
        return matched[0] if all(same_answer(matched[0], other) for other in matched[1:]) else None
    if None in verdicts:
        return None
    # Holding the reply to what was read from it refuses "18 or 20", and a number that is only an operand.
    readings = _readings(own_words, known[0], question)
    return next((value for value in readings if match_answer(own_words, value, question)), None)


def _readings(reply: str, key: str, question: str) -> Iterator[str]:
    """What the reply's conclusion may be offering, each as a key would give it."""
    stated = final_answer(reply, key, question)
    if not stated:
        return
    if read_key(key).kind == "number":
        for quantity, behind in final_quantities(Conclusion(stated, explicit=False), question):
            if not behind:
                yield read_key(stated[quantity.number.start : quantity.end]).text
    if re.search(r"(?i)\bor\b|或", stated):
        return
    as_key = read_key(stated)
    # Any words pass for a key of text, "I am not sure" among them.
    if as_key.kind != "text" or read_key(key).kind == "text":
        yield as_key.text
