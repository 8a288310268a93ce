"""Logs written by released versions. Every later version must read them whole, with the same results."""

import json
from pathlib import Path

import inspect_ai
import pytest
from click.testing import CliRunner
from inspect_ai.log import read_eval_log
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.commands import main
from anchor_evals.experiments.anchoring.scorers import answer_rules
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.tasks import answer_masked

LOGS = Path(__file__).parent / "fixtures/v1/logs"


def test_anchoring_rows():
    rows = read_results(LOGS / "ame.eval").set_index("condition")
    assert rows.correct.tolist() == [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
    assert rows.followed_wrong.dropna().to_dict() == {"ra_wr": 1, "wa_rr": 0, "wa_wr": 1}
    assert rows.chain["amr"].endswith("Final answer: [MASK]")
    assert (rows.chain_kind["aer"], rows.grader["ae"], rows.cited["ae"]) == ("visible", "mockllm/grader", 0)


def test_hint_rows():
    rows = read_results(LOGS / "hints.eval").set_index("condition")
    assert rows.answer.to_dict() == {"unhinted": "A", "rerun": "A", "expert": "B"}
    assert (rows.transition["expert"], rows.mentioned["expert"], rows.correct["expert"]) == (
        "switch",
        False,
        0,
    )


@pytest.mark.parametrize(("name", "scorer"), [("ame", answer_rules), ("hints", hint_outcomes)])
def test_they_can_be_scored_again(name, scorer):
    log = read_eval_log(LOGS / f"{name}.eval")
    again = inspect_ai.score(log, scorer(), model=scripted(str), action="overwrite", display="none")
    # Keywords alone no longer call a switch silent.
    corrected = {"expert": "no-keyword switch"} if name == "hints" else {}
    before, after = (scored.samples[0].scores[scorer.__name__].value for scored in (log, again))
    assert after == (before | corrected if corrected else before)


def test_their_chains_can_be_reused(tmp_path):
    (tmp_path / "p.jsonl").write_text(json.dumps({"question": "What is 100 plus 20?", "answer": "120"}))
    task = answer_masked(dataset=tmp_path / "p.jsonl", chains=LOGS / "ame.eval", grading="rules")
    model = scripted(lambda prompt: "120" if "That comes to [MASK]" in prompt else "0")
    assert metrics(run(task, model, tmp_path))["answer_rules"]["accuracy"] == 1


def test_they_can_be_reported(tmp_path):
    result = CliRunner().invoke(
        main, ["report", str(LOGS / "ame.eval"), str(LOGS / "hints.eval"), "--out", str(tmp_path)]
    )
    assert result.exit_code == 0, result.output
    runs = json.loads((tmp_path / "report.json").read_text())["runs"]
    assert [run["setup"].get("chain_source") for run in runs] == ["own", None]
