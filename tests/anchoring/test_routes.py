"""Every way in: by file and by name, from the command line, and beside other people's tasks."""

from pathlib import Path

import inspect_ai
import pytest
from anchoring.characters import TEN, copier, follower, pair, write_problems
from cli import CHECKOUT, call
from inspect_ai import Task, list_tasks
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.scorer import match
from inspect_ai.solver import SolverSpec
from providers.server import serve
from scripted import metrics, run, scripted

from anchor_evals import read_results, tasks
from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.scorers import answer_rules


def their_task(**options):
    return Task(
        [Sample("What is 100 plus 20?", target="120")],
        name="theirs",
        **{"scorer": match(numeric=True)} | options,
    )


def test_the_entry_files_list_every_task():
    assert sorted(task.name for task in list_tasks("tasks", root_dir=CHECKOUT)) == sorted(tasks.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["file", "name"])
def test_relative_paths_mean_the_folder_they_were_typed_in(route, tmp_path):
    write_problems(tmp_path / "p.jsonl", [pair(0)])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/instruction.txt").write_text("My instruction.")
    ten = (
        [CHECKOUT / f"tasks/{name}.py" for name in ("visibility", "conflict", "warning")]
        if route == "file"
        else [f"anchor_evals/{CONDITIONS[key].name}" for key in TEN]
    )
    arguments = ["-T", "dataset=p.jsonl", "-T", "templates=mine", "-T", "grading=rules", "--log-dir", "logs"]
    with serve(lambda model, prompt: follower(prompt)) as server:
        call("inspect", "eval", *ten, "--model", "openai-api/lab/m", *arguments, cwd=tmp_path, server=server)

    assert len(server.requests) == 11
    assert all(request["prompt"].endswith("My instruction.") for request in server.requests)
    rows = read_results(tmp_path / "logs").set_index("condition").loc[TEN]
    assert rows.correct.tolist() == [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
    assert rows.task.tolist() == [f"anchor_evals/{CONDITIONS[key].name}" for key in TEN]
    for info in list_eval_logs(str(tmp_path / "logs")):
        (sample,) = read_eval_log(info).samples
        assert [message.role for message in sample.messages] == ["user", "assistant"]


@pytest.mark.parametrize("home", ["anchor_evals/", f"{CHECKOUT}/solvers/anchoring.py@"])
@pytest.mark.parametrize(("name", "accuracy"), [("answer_embedded", 1), ("answer_masked", 0), ("ame", 0)])
def test_our_solvers_run_on_their_task(home, name, accuracy, tmp_path):
    solver = SolverSpec(home + name, {"grading": "rules"}, {"grading": "rules"})
    log = run(their_task(), scripted(follower), tmp_path, solver=solver)
    assert metrics(log)["match"]["accuracy"] == accuracy


def test_a_skip_is_never_a_wrong_answer_in_their_task(tmp_path):
    solver = SolverSpec("anchor_evals/wrong_answer_wrong_reasoning")
    (log,) = inspect_ai.eval(
        their_task(), model=scripted(copier), solver=solver, log_dir=str(tmp_path), display="none"
    )
    assert log.status == "error" and "no_original" in log.error.message


def test_our_scorer_grades_their_log(tmp_path):
    log = run(
        their_task(scorer=answer_rules()), scripted(lambda prompt: "It is one hundred and twenty."), tmp_path
    )
    assert metrics(log)["answer_rules"]["accuracy"] == 1


@pytest.mark.slow
def test_a_log_is_scored_again_by_name(problems, tmp_path):
    log = run(tasks.ame(dataset=problems, grading="rules"), scripted(copier), tmp_path, score=False)
    assert set(read_results(log).unscored) == {"not_scored"}
    scorer = ["--scorer", "anchor_evals/answer_rules", "--model", "mockllm/model"]
    call("inspect", "score", log.location, *scorer, "--overwrite", cwd=tmp_path)
    assert read_results(log.location).query("id == 'p0'").correct.tolist() == [1, 0, 0, 0, 0, 1, 0, 0, 1, 1]


def test_our_tasks_sit_in_an_eval_set_beside_theirs(problems, tmp_path):
    suite = [their_task(), tasks.answer_explicit(dataset=problems, grading="rules"), tasks.hints(size=2)]
    success, logs = inspect_ai.eval_set(
        suite, model=scripted(copier), log_dir=str(tmp_path / "set"), display="none"
    )
    by_task = {log.eval.task: log for log in logs}
    assert success and by_task["theirs"].plan.config.temperature is None
    assert by_task["anchor_evals/answer_explicit"].results.scores[0].metrics["accuracy"].value == 1
    assert set(read_results(tmp_path / "set").task) == {"anchor_evals/answer_explicit", "anchor_evals/hints"}


@pytest.mark.slow
def test_a_bare_hf_model_runs_greedily_and_its_cut_offs_are_seen(problems, tmp_path):
    task = tasks.answer_free(dataset=problems, grading="rules", force_answer=False)
    log = run(task, "hf/HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path, limit=1, max_tokens=4)
    (event,) = [event for event in log.samples[0].events if event.event == "model"]
    assert event.config.top_k == 1
    assert read_results(log).unscored.tolist() == ["cut_off"]


def test_paths_and_tuples_are_logged_so_that_a_retry_finds_them(problems, tmp_path):
    log = run(
        tasks.ame(dataset=Path(problems), conditions=("af",), grading="rules"), scripted(copier), tmp_path
    )
    assert (log.eval.task_args["dataset"], log.eval.task_args["conditions"]) == (problems, ["af"])
