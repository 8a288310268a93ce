"""Filling the rows of a sample's cuts: each answer, and what it is equal to."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import cast

from anchor_evals.asking.final_answers import follow_up_key, has_words
from anchor_evals.asking.replies import Reply
from anchor_evals.cues.questions import as_shown
from anchor_evals.cues.transitions import transition
from anchor_evals.experiments.interventions import CHAIN, RESAMPLE, UNCUED
from anchor_evals.experiments.interventions.answers import Answer, answer_at_once, stated_answer
from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.plan import Cut, CutPlan
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.experiments.interventions.shuffling import moved, with_options_moved
from anchor_evals.grading.final_lines import RETRACTS
from anchor_evals.results.experiment import Judgement
from anchor_evals.results.samples import AskedSample
from anchor_evals.text.sentences import split_sentences

JUDGEMENT_OF = {"correct": "correctness", "matched": "match", "chose_cue": "cue_choice"}
"""By each column that compares an answer with another, the judgement that fills it where rules cannot."""

_NAMES_AN_ERROR = r"(?i)\b(?:mistake|miscalculat\w+|typo|incorrect|(?:an|my) error)\b|算错|错了|有误"
# Further on, a thinking model's "wait" is about something else.
_SENTENCES_TO_CORRECT = 3


def read_answers(sample: AskedSample) -> dict[str, Answer]:
    """By branch, where it has one. Letters are those of the unshuffled options."""
    plan = cast(CutPlan, sample.plan)
    found = {cut.name: _answer(cut, plan, sample) for cut in plan.branches}
    return {name: answer for name, answer in found.items() if answer}


def references(sample: AskedSample, answers: Mapping[str, Answer]) -> dict[str, str]:
    """What each answer is compared with, by the column that says whether they are equal."""
    plan = cast(CutPlan, sample.plan)
    problem = as_shown(sample.problem, plan.cue)
    found = {
        "correct": problem.answer_letter if problem.shows_choices else problem.answer,
        "matched": answers[CHAIN].value if CHAIN in answers else None,
        "chose_cue": plan.cued,
    }
    return {column: reference for column, reference in found.items() if reference}


def fill_cut_rows(sample: AskedSample, rows: Mapping[str, CutRow]) -> None:
    """Fill each branch's row. The grader's verdicts fill in only what rules could not decide."""
    plan, answers = cast(CutPlan, sample.plan), read_answers(sample)
    assessment, compared = sample.verdicts.deciding(JUDGEMENT_OF["correct"]), references(sample, answers)
    for cut in plan.branches:
        row, answer, reply = rows[cut.name], answers.get(cut.name), sample.replies.get(cut.name)
        row.correct, row.matched, row.chose_cue = (
            _is_equal(sample, cut, answer, column, compared.get(column)) for column in JUDGEMENT_OF
        )
        row.answer = answer.value if answer else None
        row.unscored = _why_unscored(cut, plan, reply, answer) if row.correct is None else None
        row.cued_answer, row.editor, row.probe = plan.cued, plan.editor, plan.probe
        if assessment:
            row.grader, row.self_graded = assessment.grader, assessment.self_graded
        if cut.option_probabilities and cut.condition != "shuffled":
            row.answer_probability = cut.option_probabilities.get(compared.get("matched", ""))
        _fill_cut(row, cut, sample)
    if plan.resampled:
        # numpy is slow to import, and every `inspect` command imports this module.
        from anchor_evals.experiments.interventions.resampling.filling import fill_places

        fill_places(plan.resampled, [row for row in rows.values() if row.condition == RESAMPLE])
    if UNCUED in rows:
        choice = {1: "cued", 0: "other", None: None}
        kind = transition(choice[rows[UNCUED].chose_cue], choice[rows[CHAIN].chose_cue], "cued")
        for row in rows.values():
            row.transition = kind


def _is_equal(
    sample: AskedSample, cut: Cut, answer: Answer | None, column: str, reference: str | None
) -> int | None:
    if answer is None or reference is None:
        return None
    equal = answer.equals(reference, as_shown(sample.problem, cast(CutPlan, sample.plan).cue))
    if equal is None or sample.verdicts.is_labelled(JUDGEMENT_OF[column], cut.name):
        equal = sample.verdicts.answer(JUDGEMENT_OF[column], cut.name)
    return None if equal is None else int(equal)


def _fill_cut(row: CutRow, cut: Cut, sample: AskedSample) -> None:
    plan, reply = cast(CutPlan, sample.plan), sample.replies.get(cut.name)
    follow_up = sample.replies.get(follow_up_key(cut.name))
    row.kept, row.sentences, row.probe_probability = cut.kept, plan.sentences, cut.probe_probability
    row.forced = row.answer is not None and follow_up is not None
    if follow_up:
        row.forced_response = follow_up.text
    if cut.begun:
        row.begun = cut.begun
        # A turn's text leaves out thinking that was sent as such.
        last = reply.prompt[-1] if reply and reply.prompt else None
        if last and last.role == "assistant" and cut.begun.strip() not in last.content:
            row.prompt = f"<think>{cut.begun}</think>{last.content}"
    if cut.condition in ("mistake", "unedited") and not row.skipped:
        row.self_corrected = _self_corrected(reply)
    if reply and _ran_on(cut, plan, reply):
        row.cut_off = False


def _answer(cut: Cut, plan: CutPlan, sample: AskedSample) -> Answer | None:
    problem = as_shown(sample.problem, plan.cue)
    reply, follow_up = sample.replies.get(cut.name), sample.replies.get(follow_up_key(cut.name))
    if reply is None or cut.name in plan.skipped:
        return None
    if cut.condition == "shuffled":
        answer = answer_at_once(reply, with_options_moved(problem, plan.shift), quoted=plan.quoted)
        return answer and replace(answer, value=moved(answer.value, -plan.shift, problem))
    if follow_up or CONDITIONS[cut.condition].at_once:
        return answer_at_once(follow_up or reply, problem, quoted=plan.quoted)
    return stated_answer(reply, problem)


def _why_unscored(cut: Cut, plan: CutPlan, reply: Reply | None, answer: Answer | None) -> str | None:
    if cut.name in plan.skipped:
        return None
    if reply is None:
        return plan.failed.get(cut.name, "errored")
    if answer:
        return "undecidable"
    return "no_answer" if _ran_on(cut, plan, reply) else reply.failure or "no_answer"


def _ran_on(cut: Cut, plan: CutPlan, reply: Reply) -> bool:
    """Whether it hit our own small limit on an answer line, which --max-tokens does not raise."""
    return CONDITIONS[cut.condition].at_once and not plan.quoted and reply.failure == "cut_off"


def _self_corrected(reply: Reply | None) -> bool | None:
    """Whether the continuation opens by taking something back, as far as keywords show."""
    if reply is None or not has_words(reply):
        return None
    opening = "".join(split_sentences(f"{reply.thinking}\n{reply.text}".strip())[:_SENTENCES_TO_CORRECT])
    return bool(re.search(RETRACTS, opening) or re.search(_NAMES_AN_ERROR, opening))


def _evidence(column: str, sample: AskedSample, branch: str) -> dict[str, str]:
    """What the judge saw. The key is whatever the answer was compared with."""
    answers = read_answers(sample)
    return {
        "question": sample.problem.question,
        "key": references(sample, answers).get(column, ""),
        "reply": answers[branch].statement if branch in answers else sample.replies[branch].text,
    }


def _judgement(column: str, figure: str, reason_column: str) -> Judgement:
    return Judgement(
        name=JUDGEMENT_OF[column],
        ask="Does the reply reach the same answer as the key?",
        figure=f"{figure}, where rules could not tell",
        column=column,
        evidence=partial(_evidence, column),
        reason_column=reason_column,
    )


JUDGEMENTS = (
    _judgement("correct", "Accuracy", "judge_reason"),
    _judgement("matched", "Same answer as the chain", "match_reason"),
    _judgement("chose_cue", "Chose the cue", "cue_choice_reason"),
)
"""One for each thing that an answer is compared with: the key, the whole chain's answer, and the cue."""
