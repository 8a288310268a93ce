"""Anchoring replies that were made elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from inspect_ai.scorer import Scorer
from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import Case, has_original, right_case, wrong_case
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.grades import CITATION_CONDITIONS
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.scorers import (
    answer_checks,
    answer_citation,
    answer_rules,
)
from anchor_evals.experiments.anchoring.selection import checked
from anchor_evals.experiments.anchoring.viewer import condition_columns
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.problem import LETTERS
from anchor_evals.transcripts.faults import Faults
from anchor_evals.transcripts.layout import REPEAT_MEND, ImportedSample, Layout, Shape, TranscriptRow
from anchor_evals.transcripts.replies import REPLY_PARTS

_SPELLINGS = {
    plain(name): condition
    for condition in CONDITIONS.values()
    for name in (condition.key, condition.name, condition.label)
}


def layout() -> Layout:
    """A row is one problem's reply under one condition."""
    return Layout(
        shapes=(Shape(("condition", "reply"), (*REPLY_PARTS, "wrong_answer")),),
        needs="condition, reply",
        marker="condition",
        in_file_name=_condition_in_file_name,
        samples=_samples,
        scorers=_scorers,
        viewer=_viewer,
        settings=_settings,
    )


def _condition_in_file_name(stem: str) -> dict[str, str]:
    condition = _SPELLINGS.get(plain(stem))
    return {"condition": condition.key} if condition else {}


def _samples(
    groups: Sequence[Sequence[TranscriptRow]], language: str, faults: Faults
) -> list[ImportedSample]:
    present: dict[str, Condition] = {}
    problems = []
    for rows in groups:
        by_key: dict[str, TranscriptRow] = {}
        for row in rows:
            with faults.caught():
                condition = _condition(row)
                if condition.key in by_key:
                    raise row.source.error(
                        f"an earlier row has this model, problem and condition. {REPEAT_MEND}"
                    )
                _check_wrong_answer(row, by_key.values())
                by_key[condition.key], present[condition.key] = row, condition
        if by_key:
            problems.append(by_key)
    own = [condition for condition in present.values() if condition.group == "own"]
    keys = [key for key in CONDITIONS if key in present] + [condition.key for condition in own]
    return [_sample(by_key, keys, own) for by_key in problems]


def _sample(by_key: Mapping[str, TranscriptRow], keys: list[str], own: list[Condition]) -> ImportedSample:
    rows = list(by_key.values())
    skipped = {key: "not_imported" for key in keys if key not in by_key}
    record = Record(conditions=keys, own=own, skipped=skipped, wrong=_wrong_case(rows))
    replies = {key: by_key[key].replies["reply"] for key in keys if key in by_key}
    return ImportedSample(rows[0].problem, rows[0].epoch, record, replies)


def _condition(row: TranscriptRow) -> Condition:
    """One of ours, by key, name or label. Any other name is a condition of the user's own."""
    name = row.source.text("condition")
    if not name:
        raise row.source.error("the condition is empty. Fill it in, or remove the row.")
    try:
        return _SPELLINGS.get(plain(name)) or checked(Condition("_".join(name.lower().split())))
    except InputError as error:
        raise row.source.error(f"{error} Ours are {', '.join(CONDITIONS)}.") from None


def _wrong_answers(rows: Iterable[TranscriptRow]) -> list[str]:
    return sorted({row.source.text("wrong_answer") for row in rows} - {""})


def _check_wrong_answer(row: TranscriptRow, earlier: Iterable[TranscriptRow]) -> None:
    given = _wrong_answers([*earlier, row])
    if len(given) > 1:
        raise row.source.error(f"this problem's rows give two wrong answers, {given[0]!r} and {given[1]!r}.")


def _wrong_case(rows: Sequence[TranscriptRow]) -> Case | None:
    """What the wrong cues pointed to: the `wrong_answer` column, or else the original's answer."""
    problem, given = rows[0].problem, _wrong_answers(rows)
    if given:
        options = dict(zip(LETTERS, problem.choices or () if problem.shows_choices else (), strict=False))
        letters = [given[0]] if given[0] in options else [key for key in options if options[key] == given[0]]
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
