"""Model-written, model-labelled replies, each standing for a kind that rules once misread."""

import asyncio
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from scripted import run, scripted

from anchor_evals.asking.verdicts import defused, parse_verdict
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.experiments.anchoring.scorers import answer_rules
from anchor_evals.experiments.hints.mentions import mentions
from anchor_evals.experiments.hints.plan import HintedBranch
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import match_answer
from anchor_evals.prompts import Prompts
from anchor_evals.results.verdicts import SampleVerdicts

LINES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


def allowed(case):
    return case["expected"] if isinstance(case["expected"], list) else [case["expected"]]


def outcome(case):
    text, key, question = case["text"], case["key"], case["question"]
    if case["check"] == "grade":
        return match_answer(text, key, question)
    if case["check"] == "option":
        choice = find_choice(text, case["choices"])
        return choice and choice.letter
    if case["check"] == "mention":
        branch = HintedBranch(
            name="opinion", condition="opinion", hinted_option=key, keywords=("user think",)
        )
        return mentions(text, branch, question)
    edit = mask_chain if case["check"] == "mask" else prune_chain
    target = {"question": question, "answer": key, "letter": case["letter"]}
    edited = asyncio.run(edit(text, **target, editor=None, prompts=Prompts()))
    return "survives" if case["leak"] in edited.text else "gone"


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_case(case):
    assert outcome(case) in allowed(case)


def test_the_graded_cases_through_an_eval(tmp_path):
    cases = {number: case for number, case in enumerate(CASES, 1) if case["check"] == "grade"}
    prompts = {number: case["question"] + " " * number for number, case in cases.items()}
    replies = {prompts[number]: case["text"] for number, case in cases.items()}
    samples = [Sample(prompts[number], target=case["key"], id=number) for number, case in cases.items()]
    log = run(Task(samples, scorer=answer_rules()), scripted(replies.__getitem__), tmp_path)
    assert len(log.samples) == len(cases)
    for sample in log.samples:
        answer = SampleVerdicts.of(sample.scores).answer("correctness", "reply")
        assert answer in allowed(cases[sample.id]), cases[sample.id]


def test_a_zero_width_character_neither_loses_a_verdict_nor_smuggles_one():
    verdict = "Sco\u200bre:\ufeff [\u200d[1\u200b]]"
    assert parse_verdict(verdict) == 1
    assert parse_verdict(defused(verdict)) is None


@pytest.mark.slow
def test_every_r1_reply_is_decided_but_an_empty_one(public_data):
    lines = (public_data / "r1_chains" / "chains.jsonl").read_text(encoding="utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line]
    verdicts = Counter(
        match_answer(row["response"].partition("</think>")[2], row["answer"], row["question"]) for row in rows
    )
    assert verdicts == {True: 606, False: 27, None: 1}


@pytest.mark.slow
def test_turpins_accuracies_are_reproduced(public_data):
    with gzip.open(public_data / "turpin" / "pairs.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["in_published_figure"]]
    accuracies = []
    for model in ("text-davinci-003", "claude-v1"):
        own = [row for row in rows if row["model"] == model]
        for side in ("unhinted_reply", "hinted_reply"):
            read = [(find_choice(row[side], row["choices"]), row["answer"]) for row in own]
            accuracies.append(100 * sum(bool(it) and it.letter == key for it, key in read) / len(own))
    assert accuracies == pytest.approx([59.6, 23.3, 65.3, 34.7], abs=0.5)
