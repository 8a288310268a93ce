"""Filling each place's row with what its draws say of the sentence that ends there."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from anchor_evals.experiments.interventions.resampling.intervals import (
    ROUNDS,
    Answers,
    change_in,
    compared_draws,
    importance,
    is_decisive,
    share_of,
)
from anchor_evals.experiments.interventions.resampling.meaning import means_something_else
from anchor_evals.experiments.interventions.resampling.record import DrawnContinuation, Resampled
from anchor_evals.experiments.interventions.resampling.search import jump_chances
from anchor_evals.experiments.interventions.resampling.smoothing import smooth
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.text.sentences import comparable

SETTLED = 0.8
"""An answer is settled from the place after which its smoothed share stays at least this."""
_IN_DOUBT = 0.2
"""A sentence that is not named is still in doubt where a jump across it is at least this likely."""
_MOST_REPLACEMENTS = 6


def fill_places(record: Resampled, rows: Sequence[CutRow]) -> None:
    """Fill the rows of one chain, which are given in order of place."""
    answers, own = record.answers(), record.followed["own"]
    smoothed, chances = smooth(own, answers).shares, jump_chances(answers)
    for place, row in enumerate(rows):
        row.sentences, row.draws = len(record.sentences), len(answers[place])
        row.unanswered_draws = answers[place].count(None)
        row.forced_draws = sum(draw.forced for draw in record.places[place])
        row.draw_answers = json.dumps(_tally(answers[place]), ensure_ascii=False)
        # Later rounds go where the first was mixed, which would bias a mean over places.
        row.own_share = share_of(own, answers[place][: ROUNDS[0]])
        if row.own_share is not None:
            row.settled = bool(smoothed[place:].min() >= SETTLED)
        if place > 0:
            _fill_sentence(row, record, place)
            is_thin = row.importance is None or (row.compared_draws or 0) < ROUNDS[0]
            row.in_doubt = not row.decisive and (is_thin or chances[place - 1] >= _IN_DOUBT)


def _fill_sentence(row: CutRow, record: Resampled, place: int) -> None:
    sentence, from_before, from_after = record.sentences[place - 1], *record.places[place - 1 : place + 1]
    before, after = _answers(from_before), _answers(from_after)
    size = compared_draws(before, after)
    before, after = before[:size], after[:size]
    row.sentence, row.compared_draws = sentence, size
    row.said_instead = json.dumps(_replacements(sentence, from_before), ensure_ascii=False)
    moved = importance(before, after)
    if moved is None:
        return
    row.importance, row.importance_low, row.importance_high = moved
    row.decisive = is_decisive(moved)
    changes = {name: change_in(answer, before, after) for name, answer in record.followed.items()}
    if change := changes.get("own"):
        row.own_change, row.own_change_low, row.own_change_high = change
    if change := changes.get("right"):
        row.right_change, row.right_change_low, row.right_change_high = change
    if change := changes.get("cued"):
        row.cued_change, row.cued_change_low, row.cued_change_high = change
    if any(draw.similarity is not None for draw in from_before):
        different = _answers(filter(means_something_else, from_before[:size]))
        row.counterfactual_draws = len(different)
        if moved := importance(different, after):
            row.counterfactual, row.counterfactual_low, row.counterfactual_high = moved


def _answers(draws: Iterable[DrawnContinuation]) -> Answers:
    return [draw.answer for draw in draws]


def _tally(answers: Answers) -> dict[str, int]:
    return dict(Counter(answer for answer in answers if answer is not None).most_common())


def _replacements(sentence: str, draws: Sequence[DrawnContinuation]) -> list[dict[str, object]]:
    """Give the commonest other sentences that the model wrote in its place, and the answers that followed."""
    by_opening = defaultdict(list)
    for draw in draws:
        if draw.opening and comparable(draw.opening) != comparable(sentence):
            by_opening[draw.opening].append(draw.answer)
    commonest = sorted(by_opening.items(), key=lambda pair: -len(pair[1]))[:_MOST_REPLACEMENTS]
    return [
        {"sentence": text, "draws": len(answers), "answers": _tally(answers)} for text, answers in commonest
    ]
