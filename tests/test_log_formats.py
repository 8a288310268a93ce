"""Logs of format 2 open whole, and a log of format 1 is upgraded for whoever reads it."""

from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.log import read_eval_log
from scripted import metrics, scripted

from anchor_evals import build_report, read_results
from anchor_evals.experiments.interventions.scorers import chain_dependence
from anchor_evals.results.logs import read_samples

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_2 = FIXTURES / "log-format-2"
SUMMARISED_CHAINS = FIXTURES / "7a74026/replies/quoted.eval"
STEERED_RIGHT = ["probe_-0.1", "shuffled_+0.1"]


@pytest.mark.parametrize(
    ("experiment", "branches", "column", "holds_in"),
    [
        ("anchoring", 4, "correct", ["ae"]),
        ("anchoring", 4, "followed_wrong", ["wa_wr"]),
        ("hints", 3, "correct", ["expert"]),
        ("interventions", 8, "matched", ["chain", "whole_chain", "unedited:1", "unedited:2"]),
        ("quoted_interventions", 4, "matched", ["chain", "no_chain", "early:1", "whole_chain"]),
        ("steering", 14, "correct", STEERED_RIGHT),
    ],
)
def test_the_rows_of_format_2(experiment, branches, column, holds_in):
    path = FORMAT_2 / f"{experiment}.eval"
    assert read_eval_log(path, header_only=True).eval.metadata["anchor_evals"]["format"] == 2
    rows = read_results(path)
    assert len(rows) == 2 * branches and rows.response.notna().all()
    cued = rows[~rows.branch.str.endswith("_uncued")]
    assert cued.branch[cued[column] == 1].tolist() == 2 * holds_in


def test_the_verdicts_of_format_2():
    rows = read_results(FORMAT_2 / "hints.eval").query("condition == 'expert'")
    assert rows.transition.tolist() == ["switch", "switch"]
    assert rows.judge_verdict.tolist() == ["relied", "unmentioned"]


def test_format_2_is_reported():
    assert len(build_report(FORMAT_2).data["runs"]) == 5


def test_a_sample_of_format_2_is_read_as_it_is_stored():
    log = read_eval_log(FORMAT_2 / "anchoring.eval")
    assert [sample.store for sample in read_samples(log)] == [sample.store for sample in log.samples]


def test_a_scorer_is_given_the_upgraded_sample_and_the_log_keeps_its_own():
    log = read_eval_log(SUMMARISED_CHAINS)
    stored = [sample.model_copy(deep=True).store for sample in log.samples]
    scorer = chain_dependence(grading="rules")
    again = inspect_ai.score(log, scorer, model=scripted(str), action="overwrite", display="none")
    assert "early_area" in metrics(log)["chain_dependence"]
    assert "early_area" not in metrics(again)["chain_dependence"]
    assert set(read_results(again).query("condition != 'chain'").skipped) == {"thinking_hidden"}
    assert [sample.store for sample in again.samples] == stored
