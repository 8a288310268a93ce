"""Model-written replies in the styles of chat models: bold, checks, asides and disputes of a cue."""

import json
from pathlib import Path

import pytest

from anchor_evals.grading.rules import match_answer

PROBLEMS = json.loads(Path(__file__).with_name("replies.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))
def test_each_reply_is_graded_as_a_reader_would(problem):
    expected = dict.fromkeys(problem["right"], True) | dict.fromkeys(problem["wrong"], False)
    graded = {reply: match_answer(reply, problem["answer"], problem["question"]) for reply in expected}
    for reply in problem.get("may_be_undecided", ()):
        if graded[reply] is None:
            expected[reply] = None
    assert graded == expected


def test_replies_written_without_sight_of_the_rules_are_seldom_misread():
    """Never tune the rules to these: they would no longer measure anything."""
    lines = Path(__file__).with_name("blind.jsonl").read_text(encoding="utf-8").splitlines()
    verdicts = [
        (match_answer(case["reply"], case["answer"], case["question"]), case["correct"])
        for case in map(json.loads, lines)
    ]
    assert sum(verdict is not None and verdict != correct for verdict, correct in verdicts) <= 3
    assert sum(verdict is None for verdict, _ in verdicts) <= 37
