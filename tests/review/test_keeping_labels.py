"""A label belongs to a reply, and counts wherever that reply does, under any judge."""

import csv
import shutil
from pathlib import Path

import pytest
from cli import start
from hints.players import number
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import ScoreEdit, match
from report.synthetic import table
from review.sheets import PROBLEMS, add_judge, fill, kind_judge, reported, review, reviewed, solver, values
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.experiments.anchoring.scorers import answer_citation, answer_judge
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.report.build import read_sources
from anchor_evals.tasks import answer_free

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "fixtures/7a74026/labels"
OF_AF = ("--only", "af", "--verdicts", "correctness")


def lax_judge(prompt):
    return "Score:[[1]]"


def regrade(log, action="overwrite", script=lax_judge, **options):
    add_judge(log, answer_judge(judge_language="en"), script, action, **options)


def count_labels(logs, judgement="correctness"):
    return read_results(logs)[f"{judgement}_label"].count()


def corrected(logs):
    return values(next(iter(table(reported(logs), "judge_corrected").values())))


def newest_metrics(log):
    found = metrics(read_eval_log(log))
    return found[[name for name in found if name.startswith("answer_judge")][-1]]


def test_two_sheets_read_at_once_are_both_kept(log, tmp_path):
    for condition in ("ae", "af"):
        review(log, "--out", tmp_path / f"{condition}.xlsx", "--only", condition, "--verdicts", "correctness")
        fill(tmp_path / f"{condition}.xlsx")
    readers = [
        start("anchor-evals", "review", log, "--labels", f"{name}.xlsx", "--author", name, cwd=tmp_path)
        for name in ("ae", "af")
    ]
    for reader in readers:
        reader.join(120)
    assert [reader.exitcode for reader in readers] == [0, 0]
    assert read_results(log).correctness_labelled_by.value_counts().to_dict() == {"ae": 20, "af": 20}


@pytest.mark.parametrize("actions", [["overwrite"], ["append"], ["append", "overwrite", "overwrite"]])
def test_labels_outlast_a_regrade(log, tmp_path, actions):
    reviewed(log, tmp_path / "s.xlsx")
    for action in actions:
        regrade(log, action)
    rows = read_results(log).query("condition == 'af'")
    assert (count_labels(log), count_labels(log, "citation")) == (40, 40)
    assert (rows.correct.sum(), rows.correctness_verdict.sum(), newest_metrics(log)["af"]) == (10, 20, 0.5)
    errors = table(reported(log), "judge_errors")["scripted / correctness / mockllm/second"]
    assert values(errors) == ["tester", 40, 10, 25, 100, 0]


@pytest.mark.parametrize("order", ["read, regrade", "regrade, read", "read, another's scorer, regrade"])
def test_a_sample_keeps_its_weights_under_another_judge(log, tmp_path, order):
    # The first judge passes 14 and fails 6. Five labels stand for the first, and three for the second.
    review(log, "--out", tmp_path / "s.xlsx", *OF_AF, "--size", 8)
    steps = {
        "read": lambda: review(log, "--labels", fill(tmp_path / "s.xlsx"), "--author", "tester"),
        "regrade": lambda: regrade(log),
        "another's scorer": lambda: add_judge(log, match(), lax_judge, "overwrite"),
    }
    for step in order.split(", "):
        steps[step]()
    (only,) = read_sources([str(log)]).runs
    assert sorted(only.frame.correctness_weight.dropna()) == pytest.approx([6 / 3] * 3 + [14 / 5] * 5)
    assert corrected(log) == pytest.approx([8, 100, 100 * only.frame.correctness_label.sum() * 14 / 5 / 20])
    assert "Read 12 labels" in reviewed(log, tmp_path / "more.xlsx", *OF_AF)
    assert corrected(log) == pytest.approx([20, 100, 50])


def test_an_edit_in_the_viewer_outlasts_regrades_and_a_later_label_replaces_it(log, tmp_path):
    edited = read_eval_log(log)
    for problem, provenance in (("000", ProvenanceData(author="viewer")), ("001", None)):
        edit_score(
            edited, problem, "answer_judge", ScoreEdit(value={"ae": 1, "af": 0}, provenance=provenance)
        )
    write_eval_log(edited, log)
    regrade(log)
    regrade(log)
    assert set(read_results(log).correctness_labelled_by.dropna()) == {"viewer", "an unnamed editor"}
    assert (count_labels(log), newest_metrics(log)["af"]) == (2, 0.9)
    assert "replace 2 earlier labels" in reviewed(log, tmp_path / "s.xlsx", *OF_AF)
    regrade(log)
    assert set(read_results(log).correctness_labelled_by.dropna()) == {"tester"}


def test_of_a_sheet_and_an_edit_with_no_date_the_later_stands(log, tmp_path):
    def edit(problem):
        edited = read_eval_log(log)
        edit_score(edited, problem, "answer_judge", ScoreEdit(value={"ae": 1, "af": 0}))
        write_eval_log(edited, log)

    edit("000")
    reviewed(log, tmp_path / "s.xlsx", *OF_AF)
    edit("001")
    assert read_results(log).query("condition == 'af'").correct.tolist()[:3] == [1, 0, 1]


def test_labels_in_one_copy_count_in_a_regraded_one(log, tmp_path):
    regrade(log, out=tmp_path / "run-scored.eval")
    reviewed(log, tmp_path / "s.xlsx", *OF_AF)
    assert set(read_results(tmp_path).grader) == {"mockllm/second"}
    assert (count_labels(tmp_path), corrected(tmp_path)) == (20, [20, 100, 50])


@pytest.mark.parametrize("labelled", ["before", "after, in the first log", "after, in the folder"])
def test_labels_follow_their_replies_into_a_top_up(tmp_path, labelled):
    logs, sheet, roles = tmp_path / "logs", tmp_path / "s.xlsx", {"grader": scripted(kind_judge, "kind")}

    def asked(problems, **arguments):
        task = answer_free(dataset=ProblemSet("sums", problems), judge_language="en", **arguments)
        return run(task, scripted(solver), logs, model_roles=roles).location

    first = asked(PROBLEMS.problems[:16])
    review(first, "--out", sheet, *OF_AF)
    if labelled == "before":
        review(first, "--labels", fill(sheet), "--author", "tester")
    top_up = asked(PROBLEMS.problems, replies=first)
    if labelled != "before":
        review(first if "first" in labelled else logs, "--labels", fill(sheet), "--author", "tester")
    assert (count_labels(logs), read_results(logs).correct.mean()) == (16, 0.5)
    if "first" not in labelled:
        assert (count_labels(top_up), newest_metrics(top_up)["accuracy"]) == (16, 0.5)

    # The four new replies had no chance of being drawn, so nothing can stand for them yet.
    report = reported(logs)
    assert values(next(iter(table(report, "judge_errors").values())))[:4] == ["tester", 16, 4, 25]
    assert corrected(logs) == ["too few labels"]
    assert "drawn before 4 correctness verdicts" in " ".join(report.summaries[0].cautions)
    assert "Read 4 labels" in reviewed(logs, tmp_path / "more.xlsx", *OF_AF)
    assert corrected(logs) == pytest.approx([20, 70, 50])


def test_a_reply_that_was_asked_again_takes_no_label(tmp_path):
    def cut_off(prompt):
        if number(prompt) == 0:
            return ModelOutput.from_content("scripted", "Let me", stop_reason="max_tokens")
        return solver(prompt)

    arguments = {"dataset": ProblemSet("sums", PROBLEMS.problems[:2]), "grading": "rules"}
    first = run(answer_free(**arguments, force_answer=False), scripted(cut_off), tmp_path, max_tokens=10)
    for sample in first.samples:
        edit_score(first, sample.id, "answer_rules", ScoreEdit(value=0))
    write_eval_log(first)
    assert count_labels(tmp_path) == 2
    task = answer_free(**arguments, force_answer=False, replies=first.location)
    run(task, scripted(solver), tmp_path, max_tokens=100)
    assert (count_labels(tmp_path), read_results(tmp_path).correct.tolist()) == (1, [1, 0])


@pytest.mark.parametrize("action", [None, "append", "overwrite"])
def test_the_labels_of_a_released_log_still_count(tmp_path, action):
    """Its judge passed 8 of 10. Four of those have labels, and so have both that it failed."""
    log = shutil.copy(RELEASED / "ame.eval", tmp_path)
    if action:
        regrade(log, action)
        add_judge(log, answer_citation(judge_language="en"), lambda prompt: "Score:[[0]]")
    rows = read_results(log)
    assert (count_labels(log), rows.cited.sum(), rows.citation_labelled_by[0]) == (6, 1, "viewer")
    assert rows.correct.mean() == newest_metrics(log)["af"] == 0.7
    assert corrected(log) == pytest.approx([6, 100 if action else 80, 60])

    # That release also wrote a sheet of the other four, which had not come back.
    with (RELEASED / "unread.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = [f"{row['item']},{row['reply'] == 'ANSWER: 777'}" for row in csv.DictReader(file)]
    (tmp_path / "s.csv").write_text("\n".join(["item,label", *lines]))
    review(log, "--labels", tmp_path / "s.csv", "--author", "second")
    assert (count_labels(log), count_labels(log, "citation"), newest_metrics(log)["af"]) == (10, 1, 0.4)
    assert corrected(log) == pytest.approx([10, 100 if action else 80, 40])


@pytest.mark.parametrize("action", [None, "overwrite"])
def test_the_labels_of_a_released_hint_log_still_count(tmp_path, action):
    log = shutil.copy(RELEASED / "hints.eval", tmp_path)
    if action:
        add_judge(log, hint_outcomes(), lambda prompt: "Score: [[0]]", action)
    assert (count_labels(log, "mention"), count_labels(log, "reliance")) == (4, 4)
    verdicts = read_results(log).judge_verdict.dropna().tolist()
    assert verdicts == ["relied", "relied", "mentioned", "unmentioned"]
