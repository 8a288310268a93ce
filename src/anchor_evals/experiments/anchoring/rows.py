"""One anchoring sample as rows, one a condition."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.scorer import Score

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.cues import text_hash
from anchor_evals.experiments.anchoring.grades import Grade, latest_grades, primary
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.problems.problem import Problem
from anchor_evals.results.run_info import RunInfo

_CHAIN_COLUMNS = (
    "chain",
    "chain_kind",
    "chain_source",
    "chain_hash",
    "chain_cut_off",
    "chain_cites",
    "chain_correct",
)
_EDIT_COLUMNS = ("editor", "edit_method", "edit_changes", "edit_fallback", "answer_survived", "chain_emptied")


def sample_rows(
    info: RunInfo, sample_store: Mapping[str, Any], scores: Mapping[str, Score] | None, problem: Problem
) -> list[dict[str, Any]]:
    record = Record.load(sample_store) or Record(conditions=info.conditions)
    replies, grades = recorded_replies(sample_store), latest_grades(scores)
    deciding = primary(grades)

    def value(kind: str, key: str) -> int | None:
        return grades[kind].branches.get(key, Grade()).value if kind in grades else None

    rows = []
    for key in record.conditions:
        reply, skipped = replies.get(key), record.skipped.get(key)
        if skipped == "no_chain" and info.settings.get("chains") in (None, "own"):
            # The first release logged a refused chain as a skip.
            skipped, record.failed[key] = None, "no_chain"
        forced = forced_answer(replies, key)
        ungraded = Grade(unscored=None if skipped else "not_scored" if reply else "errored")
        grade = deciding.branches.get(key, ungraded) if deciding else ungraded
        rows.append(
            {
                "condition": key,
                "prompt": reply.prompt[-1].content if reply else None,
                "response": reply.text if reply else None,
                "thinking": reply.thinking or None if reply else None,
                "correct": grade.value,
                "unscored": record.failed.get(key, grade.unscored),
                "skipped": skipped,
                "cut_off": bool(reply and reply.cut_off),
                "refused": bool(reply and reply.refused),
                "forced": forced is not None,
                "forced_response": forced.text if forced else None,
                "grader": deciding.grader if deciding else None,
                "self_graded": bool(deciding and deciding.self_graded),
                "correct_judge": value("judge", key),
                "correct_rules": value("rules", key),
                "wrong_answer": record.wrong.answer if record.wrong and CONDITIONS[key].misleads else None,
                "followed_wrong": grade.followed_wrong,
                "cited": value("citation", key),
                **dict.fromkeys(_CHAIN_COLUMNS + _EDIT_COLUMNS),
                **({} if skipped else _chain_columns(record, CONDITIONS[key])),
            }
        )
    return rows


def _chain_columns(record: Record, condition: Condition) -> dict[str, Any]:
    chain = record.chains.get(condition.chain) if condition.chain else None
    if chain is None:
        return {}
    correct = None if chain.correct is None else int(chain.correct)
    values = (
        chain.text,
        chain.kind,
        chain.source,
        text_hash(chain.text),
        chain.cut_off,
        chain.cites,
        correct,
    )
    columns: dict[str, Any] = dict(zip(_CHAIN_COLUMNS, values, strict=True))
    if edited := record.edits.get(condition.edit) if condition.edit else None:
        edit = edited.edit
        details = (
            edited.editor,
            edit.method,
            edit.changes,
            edit.fallback,
            edit.survived,
            not edit.text.strip(),
        )
        columns |= dict(zip(_EDIT_COLUMNS, details, strict=True), chain=edit.text)
    return columns
