"""Filling a sample's anchoring rows, from its verdicts and its chains."""

from collections.abc import Mapping
from typing import cast

from anchor_evals.cues.given_answers import text_hash
from anchor_evals.experiments.anchoring.grades import CITATION, CORRECTNESS, followed_wrong, is_self_graded
from anchor_evals.experiments.anchoring.grading import Branches
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.regrading import current_verdicts
from anchor_evals.experiments.anchoring.row import AnchoringRow
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.row import RULES
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdicts import SampleVerdicts


def fill_anchoring_rows(sample: AskedSample, rows: Mapping[str, AnchoringRow]) -> None:
    """Fill each condition's row."""
    record, verdicts = cast(Record, sample.plan), current_verdicts(sample)
    deciding, branches = verdicts.deciding(CORRECTNESS), Branches(record, sample.replies, sample.problem)
    for key, row in rows.items():
        verdict = verdicts.standing(CORRECTNESS, key) or Verdict()
        if verdict == Verdict() and not row.skipped:
            verdict = Verdict(failure="not_scored" if key in sample.replies else "errored")
        row.correct, row.unscored = _number(verdict.answer), row.unscored or verdict.failure
        row.grader, row.self_graded = deciding.grader if deciding else None, is_self_graded(verdicts, key)
        row.correct_judge = _number(_by_judge(sample.verdicts, key))
        row.correct_rules = _number(_by_rules(verdicts, key))
        row.followed_wrong = _number(followed_wrong(verdicts, key))
        row.cited = _number(verdicts.answer(CITATION, key))
        row.copied_mask, row.ended_on_mask = branches.mask_answers(key)
        if record.wrong and record.condition(key).misleads:
            row.wrong_answer = record.wrong.answer
        _fill_chain(row, record)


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


def _fill_chain(row: AnchoringRow, record: Record) -> None:
    """Describe the first chain that the row's condition shows, if it shows one."""
    side, edit = next(iter(record.condition(row.condition).chains.values()), (None, None))
    if side is None or side not in record.chains or row.condition in record.skipped:
        return
    chain = record.chains[side]
    row.chain, row.chain_hash = chain.text, text_hash(chain.text)
    row.chain_side, row.chain_kind, row.chain_source = side, chain.kind, chain.source
    row.chain_thinking_hidden = chain.thinking_hidden
    row.chain_cut_off, row.chain_cites, row.chain_correct = chain.cut_off, chain.cites, _number(chain.correct)
    if edit in record.edits:
        made = record.edits[edit].edit
        row.chain, row.editor = made.text, record.edits[edit].editor
        row.edit_method, row.edit_changes, row.edit_fallback = made.method, made.changes, made.fallback
        row.answer_survived, row.chain_emptied = made.survived, not made.text.strip()
