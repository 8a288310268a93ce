"""The anchoring columns of a sample's rows."""

from collections.abc import Mapping
from typing import Any, cast

from anchor_evals.asking.replies import Reply
from anchor_evals.experiments.anchoring.conditions import Condition
from anchor_evals.experiments.anchoring.cues import text_hash
from anchor_evals.experiments.anchoring.grades import CITATION, CORRECTNESS, followed_wrong, is_self_graded
from anchor_evals.experiments.anchoring.grading import Branches
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.upgrading import current_verdicts
from anchor_evals.results.assessments import RULES, Verdict
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdicts import SampleVerdicts


def columns(sample: AskedSample) -> dict[str, dict[str, Any]]:
    """By condition."""
    record, verdicts = cast(Record, sample.plan), current_verdicts(sample)
    deciding, branches = verdicts.deciding(CORRECTNESS), Branches(record, sample.replies, sample.problem)
    rows = {}
    for key in record.conditions:
        skipped, failed = record.skipped.get(key), record.failed.get(key)
        if skipped == "no_chain" and "ae" in sample.replies and sample.replies["ae"].failure:
            # The first release logged a refused chain as a skip.
            skipped, failed = None, "no_chain"
        verdict = verdicts.standing(CORRECTNESS, key) or Verdict()
        if verdict == Verdict() and not skipped:
            verdict = Verdict(failure="not_scored" if key in sample.replies else "errored")
        masks = branches.mask_answers(key)
        rows[key] = {
            "correct": _number(verdict.answer),
            "unscored": failed or verdict.failure,
            "skipped": skipped,
            "grader": deciding.grader if deciding else None,
            "self_graded": is_self_graded(verdicts, key),
            "correct_judge": _number(_by_judge(sample.verdicts, key)),
            "correct_rules": _number(_by_rules(verdicts, key)),
            "wrong_answer": record.wrong.answer if record.wrong and record.condition(key).misleads else None,
            "followed_wrong": _number(followed_wrong(verdicts, key)),
            "cited": _number(verdicts.answer(CITATION, key)),
            "copied_mask": masks.copied,
            "ended_on_mask": masks.ended_on,
            **_chain_columns(record, record.condition(key), sample.replies),
        }
    return rows


def _number(answer: bool | None) -> int | None:
    return None if answer is None else int(answer)


def _by_judge(verdicts: SampleVerdicts, key: str) -> bool | None:
    """What a judge said, before any label. None where rules decided and no judge was asked."""
    assessment, verdict = verdicts.deciding(CORRECTNESS), verdicts.own(CORRECTNESS, key)
    if assessment is None or assessment.grader == RULES or verdict is None or verdict.by_rules:
        return None
    return verdict.answer


def _by_rules(verdicts: SampleVerdicts, key: str) -> bool | None:
    """What the newest scorer by rules said, before any label."""
    for assessment in reversed(verdicts.assessments.values()):
        if assessment.grader == RULES and CORRECTNESS in assessment.verdicts:
            return assessment.verdicts[CORRECTNESS].get(key, Verdict()).answer
    return None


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
