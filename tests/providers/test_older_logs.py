"""Logs that release 7a74026 wrote through Anthropic's client give the corrected rows."""

from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log
from interventions.thinkers import results

from anchor_evals import read_results

LOGS = Path(__file__).parents[1] / "fixtures/7a74026/replies"


@pytest.mark.parametrize("opened", [Path, read_eval_log])
def test_only_the_models_own_answer_from_its_own_chain_is_scored(opened):
    rows = read_results(opened(LOGS / "claude.eval")).set_index("id")
    assert rows.correct.dropna().to_dict() == {"redacted": 1}
    reasons = {"summary": "cut_off", "fallback": "other_model", "refusal": "refused"}
    assert rows.unscored.dropna().to_dict() == reasons
    assert not rows.forced.any()
    assert (rows.reasoning_seen["summary"], rows.reasoning_seen["redacted"]) == ("summary", "hidden")
    assert rows.answered_by["fallback"] == "claude-haiku-4-5"
    assert rows.refusal["refusal"] == "bio: It asks about toxins."
    assert set(rows.sampling) == {"temperature=default"}


def test_a_chain_that_was_a_summary_has_no_area():
    log = read_eval_log(LOGS / "quoted.eval")
    assert "early_area" in log.results.scores[0].metrics
    assert (results(log).curves, results(log).contrasts, results(log).chains) == ({}, {}, 0)
