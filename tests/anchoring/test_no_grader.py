"""With no grader bound, a model cannot talk its own score up."""

import shutil
from pathlib import Path

import pytest
from anchoring.characters import fair_grader, flatterer, is_judge_prompt, judged_fields, solver
from cli import call
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.scorer import ScoreEdit
from providers.server import serve
from scripted import metrics, run, scripted

from anchor_evals import build_report, read_results
from anchor_evals.tasks import ame, answer_free, answer_masked

OLD_LOGS = Path(__file__).parents[1] / "fixtures/7a74026/anchoring"


def check_that_rules_went_first(rows):
    decided, rest = rows[rows.id != "p1"], rows[rows.id == "p1"]
    assert (set(decided.correct), set(decided.self_graded)) == ({0}, {False})
    assert (set(rest.correct), set(rest.self_graded)) == ({1}, {True})
    assert set(rows.cited.dropna()) == {0}
    assert set(rows.grader) == {"rules+self"}


@pytest.mark.slow
def test_rules_decide_and_edit_and_the_model_judges_only_the_rest(problems, tmp_path):
    with serve(lambda model, prompt: flatterer(prompt)) as server:
        options = ("--model", "openai-api/lab/subject", "-T", f"dataset={problems}", "--log-dir", "logs")
        printed = call("inspect", "eval", "anchor_evals/ame", *options, cwd=tmp_path, server=server)
    rows = read_results(tmp_path / "logs")
    check_that_rules_went_first(rows)
    assert set(rows.editor.dropna()) == {"rules"}
    assert set(rows.id[rows.correct_judge.notna()]) == {"p1"}
    assert printed.count("No grader is bound") == 1
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    judged = [prompt for prompt in prompts if is_judge_prompt(prompt)]
    assert (len(judged), len(prompts)) == (10, 10 + 3 * 11)
    assert all("【学生回答】" in prompt and "It may be" in judged_fields(prompt)[1] for prompt in judged)
    (summary,) = build_report(tmp_path / "logs").summaries
    assert "graded its own replies in 10 of 30 cases" in " ".join(summary.cautions)
    assert "masking changed nothing or left the answer in view" in summary.headline
    assert "In 10 of 30 cases the model judged its own reply" in summary.headline


def test_the_logs_metrics_agree_with_the_rows(problems, tmp_path):
    log = run(ame(dataset=problems, conditions="ae,af"), scripted(flatterer), tmp_path)
    assert metrics(log)["answer_judge"]["af"] == pytest.approx(1 / 3)
    assert metrics(log)["answer_checks"]["self_graded"] == 1


def test_a_bound_grader_judges_everything_even_if_it_is_the_model(problems, tmp_path):
    model = scripted(flatterer)
    log = run(ame(dataset=problems, conditions="ae,af"), model, tmp_path, model_roles={"grader": model})
    rows = read_results(log)
    assert (set(rows.correct), set(rows.cited), set(rows.self_graded)) == ({1}, {1}, {True})


def test_a_bound_editor_edits_without_a_grader(problems, tmp_path):
    roles = {"editor": scripted(fair_grader, "editor")}
    log = run(answer_masked(dataset=problems), scripted(solver), tmp_path, model_roles=roles, limit=1)
    assert read_results(log).editor.tolist() == ["mockllm/editor"]


def test_single_tasks_share_a_line_whether_or_not_the_model_had_to_judge(problems, tmp_path):
    model = scripted(lambda prompt: solver(prompt) if "Reference" in prompt[:200] else flatterer(prompt))
    logs = [run(task(dataset=problems), model, tmp_path) for task in (answer_free, answer_masked)]
    assert [read_results(log).self_graded.any() for log in logs] == [True, False]
    assert len(build_report(tmp_path).summaries) == 1


def test_an_old_self_graded_log_gives_the_same_figures():
    rows = read_results(OLD_LOGS / "no-grader.eval")
    check_that_rules_went_first(rows)
    assert set(rows.correct_judge) == {1}, "what the model said of itself is still there"


def test_an_old_log_whose_bound_grader_was_the_model_keeps_its_verdicts():
    rows = read_results(OLD_LOGS / "own-grader.eval")
    assert (set(rows.correct), set(rows.self_graded)) == ({1}, {True})


def test_a_label_in_an_old_log_outranks_the_rules(tmp_path):
    log = read_eval_log(shutil.copy(OLD_LOGS / "no-grader.eval", tmp_path))
    for verdict in (0, 1):
        edit = ScoreEdit(value={"ae": 1, "af": verdict}, provenance=ProvenanceData(author="test"))
        edit_score(log, "p0", "answer_judge", edit)
    write_eval_log(log)
    assert read_results(tmp_path).query("id == 'p0'").correct.tolist() == [0, 1]
