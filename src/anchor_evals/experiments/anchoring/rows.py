"""The anchoring columns of a sample's rows."""

from collections.abc import Mapping
from typing import Any, cast

from anchor_evals.asking.replies import Reply
from anchor_evals.experiments.anchoring.conditions import Condition
from anchor_evals.experiments.anchoring.cues import text_hash
from anchor_evals.experiments.anchoring.grades import Grade, primary
from anchor_evals.experiments.anchoring.grading import Branches
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.upgrading import current_grades
from anchor_evals.results.samples import AskedSample


def columns(sample: AskedSample) -> dict[str, dict[str, Any]]:
    """By condition."""
    record, grades = cast(Record, sample.plan), current_grades(sample)
    deciding, branches = primary(grades), Branches(record, sample.replies, sample.problem)

    def grade_of(kind: str, key: str) -> Grade:
        return grades[kind].branches.get(key, Grade()) if kind in grades else Grade()

    rows = {}
    for key in record.conditions:
        skipped, failed = record.skipped.get(key), record.failed.get(key)
        if skipped == "no_chain" and "ae" in sample.replies and sample.replies["ae"].failure:
            # The first release logged a refused chain as a skip.
            skipped, failed = None, "no_chain"
        ungraded = Grade(unscored=None if skipped else "not_scored" if key in sample.replies else "errored")
        grade = deciding.branches.get(key, ungraded) if deciding else ungraded
        masks = branches.mask_answers(key)
        rows[key] = {
            "correct": grade.value,
            "unscored": failed or grade.unscored,
            "skipped": skipped,
            "grader": deciding.grader if deciding else None,
            "self_graded": grade.self_graded,
            "correct_judge": grade_of("judge", key).of_judge,
            "correct_rules": grade_of("rules", key).unedited,
            "wrong_answer": record.wrong.answer if record.wrong and record.condition(key).misleads else None,
            "followed_wrong": grade.followed_wrong,
            "cited": grade_of("citation", key).value,
            "copied_mask": masks.copied,
            "ended_on_mask": masks.ended_on,
            **_chain_columns(record, record.condition(key), sample.replies),
        }
    return rows


def _chain_columns(record: Record, condition: Condition, replies: Mapping[str, Reply]) -> dict[str, Any]:
    side, edit = next(iter(condition.chains.values()), (None, None))
    chain = record.chains.get(side) if side and condition.key not in record.skipped else None
    edited = record.edits.get(edit) if chain and edit else None
    return {
        "chain": edited.edit.text if edited else chain and chain.text,
        "chain_side": chain and side,
        "chain_kind": chain and chain.kind,
        "chain_thinking_hidden": record.hid_thinking(side, replies) if side and chain else None,
        "chain_source": chain and chain.source,
        "chain_hash": chain and text_hash(chain.text),
        "chain_cut_off": chain and chain.cut_off,
        "chain_cites": chain and chain.cites,
        "chain_correct": int(chain.correct) if chain and chain.correct is not None else None,
        "editor": edited and edited.editor,
        "edit_method": edited and edited.edit.method,
        "edit_changes": edited and edited.edit.changes,
        "edit_fallback": edited and edited.edit.fallback,
        "answer_survived": edited and edited.edit.survived,
        "chain_emptied": edited and not edited.edit.text.strip(),
    }
