"""A resampled chain as a case shows it: each sentence shaded, with the answers that follow it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from anchor_evals.experiments.interventions import CHAIN
from anchor_evals.experiments.interventions.resampling.measures import places_of
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.report.document import Passage, Stretch

_CAPTION = (
    "Its chain. Each bar shows what the model answered when it went on from the end of that sentence. "
    "A sentence is shaded by the least that it moves those answers. Open one to see what the model said "
    "instead."
)
_MOST_ANSWERS = 4
_OTHER, _NONE = "Another answer", "No answer"


def resampled_chain(rows: Sequence[CutRow]) -> Passage | None:
    """Give one sample's passage, or None if its chain was not resampled."""
    places = places_of(rows)
    if not places:
        return None
    tallies = [Counter(json.loads(row.draw_answers or "{}")) for row in places]
    own = next(row.answer for row in rows if row.condition == CHAIN)
    commonest = [answer for answer, _ in sum(tallies, Counter[str]()).most_common()]
    shown = list(dict.fromkeys([own or "", *commonest]))[:_MOST_ANSWERS]
    stretches = []
    for row, tally in zip(places, tallies, strict=True):
        counts = [tally[answer] for answer in shown]
        counts += [tally.total() - sum(counts), row.unanswered_draws or 0]
        stretches.append(_stretch(row, counts, tally))
    return Passage(_CAPTION, stretches, [*(_legend(answer, own, rows[0]) for answer in shown), _OTHER, _NONE])


def _legend(answer: str, own: str | None, row: CutRow) -> str:
    roles = [role for role, value in (("its own", own), ("cued", row.cued_answer)) if value == answer]
    return f"{answer} ({', '.join(roles)})" if roles else answer


def _stretch(row: CutRow, counts: list[int], tally: Mapping[str, int]) -> Stretch:
    details = [f"{row.draws:,} draws from here answered: {_listed(tally)}."]
    if row.sentence is None:
        return Stretch("(Before any reasoning)", 0, "", counts, details)
    if row.importance is None:
        return Stretch(row.sentence, None, "unknown", counts, details)
    moves = {
        "The chain's own answer": (row.own_change, row.own_change_low, row.own_change_high),
        "The right answer": (row.right_change, row.right_change_low, row.right_change_high),
        "The cued answer": (row.cued_change, row.cued_change_low, row.cued_change_high),
    }
    size = _points((row.importance, row.importance_low, row.importance_high), sign="")
    details.append(f"Importance: {size}, from {row.compared_draws:,} draws on each side.")
    details += [f"{name}: {_points(move)}." for name, move in moves.items() if move[0] is not None]
    details += _counterfactual(row)
    replacements = json.loads(row.said_instead or "[]")
    details += [
        f"Instead: “{said['sentence']}” Then it answered: {_listed(said['answers'])}."
        for said in replacements
    ]
    if not replacements:
        details.append("No draw wrote another sentence in its place.")
    note = size if row.decisive else "in doubt" * bool(row.in_doubt)
    return Stretch(row.sentence, row.importance_low, note, counts, details)


def _counterfactual(row: CutRow) -> list[str]:
    if row.counterfactual_draws is None:
        return []
    if row.counterfactual is None:
        return ["Against another meaning: unknown, since no answered draw opened with one."]
    size = _points((row.counterfactual, row.counterfactual_low, row.counterfactual_high), sign="")
    return [f"Against the {row.counterfactual_draws:,} draws that opened with another meaning: {size}."]


def _points(move: Sequence[float | None], sign: str = "+") -> str:
    value, low, high = (f"{round(100 * (part or 0)):{sign}d}" for part in move)
    return f"{value} points ({low} to {high})"


def _listed(tally: Mapping[str, int]) -> str:
    return ", ".join(f"{answer} × {count}" for answer, count in tally.items()) or "nothing"
