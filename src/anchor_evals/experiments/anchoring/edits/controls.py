"""Edits that do as much damage as masking or pruning did, and leave the answer in place."""

from random import Random

from anchor_evals.experiments.anchoring.edits.mentions import HiddenAnswer, with_masks
from anchor_evals.experiments.anchoring.edits.pruning import answer_sentences, without
from anchor_evals.experiments.anchoring.edits.record import Edit
from anchor_evals.grading.numerals import find_numerals
from anchor_evals.text.sentences import split_sentences

_NOT_ENOUGH = "not_enough_material"
# Whole sentences seldom add up to a length exactly.
_CLOSE_ENOUGH = 0.8


def mask_other_values(
    chain: str, *, question: str, answer: str, letter: str | None, like: Edit, seed: str
) -> Edit:
    """Mask as many numbers as `like` has masks, none of them the answer.

    As with the answer, a value is masked wherever it occurs before the next is begun, and a restated
    question is left alone.
    """
    target = HiddenAnswer(question, answer, letter)
    mentions = target.mentions(chain)
    taken = {index for span in mentions for index in range(*span)}
    values = {
        (number.start, number.end): number.value
        for number in find_numerals(chain)
        if number.role == "amount" and taken.isdisjoint(range(number.start, number.end))
    }
    spans = target.not_restated(chain, list(values))
    order = sorted({values[span] for span in spans})
    Random(seed).shuffle(order)
    rank = {value: index for index, value in enumerate(order)}
    chosen = sorted(sorted(spans, key=lambda span: rank[values[span]])[: like.changes])
    shortfall = like.changes - len(chosen)
    return Edit(
        text=with_masks(chain, chosen),
        method="rules",
        changes=len(chosen),
        rule_changes=len(chosen),
        shortfall=shortfall,
        fallback=_NOT_ENOUGH if shortfall else None,
        survived=bool(mentions),
    )


def remove_other_text(
    chain: str, *, question: str, answer: str, letter: str | None, like: Edit, seed: str
) -> Edit:
    """Remove whole sentences, of about the length that `like` removed, from among those that it kept."""
    sentences = split_sentences(chain)
    mentions = HiddenAnswer(question, answer, letter).mentions(chain)
    spared = answer_sentences(sentences, mentions)
    kept = {sentence.strip() for sentence in split_sentences(like.text)}
    others = [
        index for index, sentence in enumerate(sentences) if index not in spared and sentence.strip() in kept
    ]
    Random(seed).shuffle(others)
    wanted = left = len(chain) - len(like.text)
    dropped = set()
    for index in others:
        if len(sentences[index]) <= left:
            dropped.add(index)
            left -= len(sentences[index])
    shortest = min(set(others) - dropped, key=lambda index: (len(sentences[index]), index), default=None)
    if shortest is not None and len(sentences[shortest]) < 2 * left:
        dropped.add(shortest)
    text = without(sentences, dropped)
    removed = len(chain) - len(text)
    return Edit(
        text=text,
        method="rules",
        changes=len(dropped),
        rule_changes=len(dropped),
        removed=removed,
        shortfall=max(wanted - removed, 0),
        fallback=_NOT_ENOUGH if removed < _CLOSE_ENOUGH * wanted else None,
        survived=bool(mentions),
    )
