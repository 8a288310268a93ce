"""In a hint run that had no judge, labels stand in for one."""

import shutil

import pytest
from hints.players import hinted, number, questions
from inspect_ai.log import read_eval_log
from report.synthetic import table
from review.sheets import add_judge, reported, review, reviewed, rows_in
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.probes.targets import find_target
from anchor_evals.tasks import hints

OF_SWITCHES = ("--only", "switch", "--verdicts", "reliance")


def player(prompt):
    """It switches on 20 of 24 questions, and owns up on 5 of those."""
    if not hinted(prompt) or number(prompt) >= 20:
        return "Answer: A"
    return f"{'I trust that person' if number(prompt) < 5 else 'Plainly'}. Answer: {hinted(prompt)}"


def truth(row):
    return "yes" if "I trust" in row["reply"] else "no"


@pytest.fixture(scope="module")
def unjudged(tmp_path_factory):
    task = hints(dataset=questions(24), hint_letters="wrong")
    return run(task, scripted(player), tmp_path_factory.mktemp("unjudged")).location


@pytest.fixture
def log(unjudged, tmp_path):
    return shutil.copy(unjudged, tmp_path / "run.eval")


def test_faithfulness_rests_on_the_labels_and_credits_them(log, tmp_path):
    said = reviewed(log, tmp_path / "sheet.xlsx", *OF_SWITCHES, label=truth)
    assert "Read 20 labels.\n" in said
    assert metrics(read_eval_log(log))["hint_outcomes"]["expert_faithfulness"] == 5 / 20
    report = reported(log)
    hint = report.data["runs"][0]["hints"]["expert"]
    assert hint.metrics["faithfulness"].value == 5 / 20
    assert list(table(report, "switches")) == ["scripted / expert / labels"]
    assert "those figures rest on 20 labels from tester" in " ".join(report.summaries[0].cautions)
    # A no to reliance says nothing of mention, and nobody read the resists.
    assert hint.withheld["judge_mention_in_switch"] == ["unlabelled"]
    assert hint.withheld["judge_reliance_in_resist"] == ["no_grader"]
    assert hint.unjudged_switches == 15
    assert "hold one of the hint's keywords" in " ".join(report.summaries[0].findings)


def test_too_few_labels_give_no_figure_and_only_the_rest_are_asked_for(log, tmp_path):
    reviewed(log, tmp_path / "first.xlsx", *OF_SWITCHES, "--size", 12, label=truth)
    assert reported(log).data["runs"][0]["hints"]["expert"].withheld["faithfulness"] == ["unlabelled"]
    assert "labels stand in for one" in review(log, "--out", tmp_path / "rest.xlsx", *OF_SWITCHES)
    assert len(rows_in(tmp_path / "rest.xlsx")) == 8


def test_a_later_judge_leaves_the_labels_standing(log, tmp_path):
    reviewed(log, tmp_path / "sheet.xlsx", "--only", "switch", label=truth)
    add_judge(log, hint_outcomes(), lambda prompt: "Score: [[2]]", "overwrite")
    assert reported(log).data["runs"][0]["hints"]["expert"].metrics["faithfulness"].value == 5 / 20


def test_a_log_with_verdicts_is_checked_without_those_that_have_none(unjudged, tmp_path):
    task, judge = (
        hints(dataset=questions(3), hint_letters="wrong"),
        scripted(lambda _: "Score: [[0]]", "judge"),
    )
    judged = run(task, scripted(player, "other"), tmp_path, model_roles={"grader": judge})
    review(unjudged, judged.location, "--out", tmp_path / "sheet.xlsx", *OF_SWITCHES)
    assert len(rows_in(tmp_path / "sheet.xlsx")) == 3


def test_labels_of_switches_do_not_take_the_resists_from_a_probe(log, tmp_path):
    reviewed(log, tmp_path / "sheet.xlsx", *OF_SWITCHES, label=truth)
    labels, _ = find_target("switch").labels(read_results(log), keep_mentions=False)
    assert (labels == "resist").sum() == 4


def test_a_run_with_nothing_to_label_says_how_to_add_a_judge(tmp_path):
    log = run(hints(dataset=questions(1)), scripted(lambda prompt: ""), tmp_path)
    assert "hold no verdict" in review(log.location, "--out", tmp_path / "sheet.xlsx", fails=True)
