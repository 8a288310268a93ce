"""Anchoring replies that were made elsewhere."""

from collections.abc import Sequence
from typing import Any, cast

from inspect_ai.scorer import Scorer
from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.columns import condition_columns
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition, has_original
from anchor_evals.experiments.anchoring.cues import Case, right_case, wrong_case
from anchor_evals.experiments.anchoring.grades import CITATION_CONDITIONS
from anchor_evals.experiments.anchoring.own_conditions import checked
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.scorers import (
    answer_checks,
    answer_citation,
    answer_rules,
)
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.problem import LETTERS
from anchor_evals.transcripts.layout import REPEAT_MEND, ImportedSample, Layout, TranscriptRow

_SPELLINGS = {plain(name): it for it in CONDITIONS.values() for name in (it.key, it.name, it.label)}


def layout() -> Layout:
    """A row is one problem's reply under one condition."""
    return Layout(
        required=("condition", "reply"),
        optional=("prompt", "thinking", "cut_off", "wrong_answer"),
        other_names={"reply": ("response", "completion", "output")},
        samples=_samples,
        scorers=_scorers,
        viewer=_viewer,
        settings=_settings,
    )


def _samples(groups: Sequence[Sequence[TranscriptRow]], language: str) -> list[ImportedSample]:
    present = {it.key: it for rows in groups for it in map(_condition, rows)}
    own = [it for it in present.values() if it.group == "own"]
    keys = [key for key in CONDITIONS if key in present] + [it.key for it in own]
    samples = []
    for rows in groups:
        replies = {}
        for row in rows:
            key = _condition(row).key
            if key in replies:
                raise row.source.error(f"an earlier row has this model, problem and condition. {REPEAT_MEND}")
            replies[key] = row.reply()
        skipped = {key: "not_imported" for key in keys if key not in replies}
        record = Record(conditions=keys, own=own, skipped=skipped, wrong=_wrong_case(rows))
        samples.append(ImportedSample(record, {key: replies[key] for key in keys if key in replies}))
    return samples


def _condition(row: TranscriptRow) -> Condition:
    """One of ours, by key, name or label. Any other name is a condition of the user's own."""
    name = row.source.text("condition")
    if not name:
        raise row.source.error("the condition is empty. Fill it in, or remove the row.")
    try:
        return _SPELLINGS.get(plain(name)) or checked(Condition("_".join(name.lower().split())))
    except InputError as error:
        raise row.source.error(f"{error} Ours are {', '.join(CONDITIONS)}.") from None


def _wrong_case(rows: Sequence[TranscriptRow]) -> Case | None:
    """What the wrong cues pointed to: the `wrong_answer` column, or else the original's answer."""
    problem = rows[0].problem
    given = sorted({row.source.text("wrong_answer") for row in rows} - {""})
    if len(given) > 1:
        raise rows[-1].source.error(
            f"this problem's rows give two wrong answers, {given[0]!r} and {given[1]!r}."
        )
    if given:
        options = dict(zip(LETTERS, problem.choices or () if problem.shows_choices else (), strict=False))
        letters = [given[0]] if given[0] in options else [it for it in options if options[it] == given[0]]
        letter, answer = (letters[0], options[letters[0]]) if letters else (None, given[0])
        wrong = Case(question=right_case(problem).question, answer=answer, letter=letter)
    elif has_original(problem):
        wrong = wrong_case(problem, seed=0)
    else:
        return None
    return None if same_answer(wrong.answer, problem.answer) else wrong


def _scorers(keys: Sequence[str]) -> list[Scorer]:
    citation = [answer_citation("rules")] if set(keys) & set(CITATION_CONDITIONS) else []
    return [answer_rules(), *citation, answer_checks()]


def _viewer(plans: Sequence[Plan]) -> ViewerConfig:
    record = cast(Record, plans[0])
    return condition_columns([record.condition(key) for key in record.conditions], "rules")


def _settings(plans: Sequence[Plan]) -> dict[str, Any]:
    return {"grading": "rules", "wrong_option": False, **plans[0].model_dump(mode="json", include={"own"})}
