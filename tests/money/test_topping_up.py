"""`replies=LOG` asks only for what that log lacks, and the result is one run."""

import re
from pathlib import Path

import inspect_ai
import pytest
from anchoring.characters import fair_grader, follower, truth
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelCost, ModelInfo, set_model_info
from money.lab import FOLLOWER, ROLES, STUDENT, calls, problems, student_and_grader
from providers.server import Fail, Say
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.scorers import answer_judge
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.tasks import ame, answer_embedded, answer_explicit, answer_free, hints

pytestmark = pytest.mark.slow


def report(folder):
    return compose_report(read_sources([str(folder)]))


def rambling(model, prompt):
    """The first problem's reply without a cue runs on."""
    if model == "student" and "Reference" not in prompt and truth(prompt) == 120:
        return Say("Let me see", cut_off=True)
    return student_and_grader(model, prompt)


def test_the_advised_command_pays_only_for_the_cut_off_reply_and_its_verdicts(server, tmp_path):
    dataset, logs = problems(tmp_path, 2), tmp_path / "logs"
    server.script = rambling
    run(ame(dataset=dataset, force_answer=False), STUDENT, logs, model_roles=ROLES, max_tokens=100)
    advice = " ".join(report(logs).summaries[0].cautions)
    limit, log = re.search(r"--max-tokens (\d+) -T replies=(\S+)", advice).groups()

    server.script = student_and_grader
    calls(server)
    task = ame(dataset=dataset, force_answer=False, replies=log)
    topped_up = run(task, STUDENT, logs, model_roles=ROLES, max_tokens=int(limit))
    assert calls(server) == {"student": 1, "grader": 2}
    assert topped_up.stats.model_usage[STUDENT].total_tokens == 10

    rows, whole = read_results(logs), report(logs)
    assert rows.correct.tolist() == FOLLOWER * 2
    assert rows.asked_again.sum() == 1 and rows.model_output_tokens.sum() == 22 * 5
    assert [it["model"] for it in whole.data["runs"]] == [STUDENT]
    assert "tops up" in whole.notices[0] and "short replies" not in str(whole.summaries)


def test_a_run_that_left_the_limit_to_the_service_can_be_topped_up(server, tmp_path):
    arguments = {"dataset": problems(tmp_path, 3), "grading": "rules", "force_answer": False}
    replies = {120: Say("Let me see", cut_off=True), 132: Say("Final answer: 132", tokens=(5, 500))}
    server.script = lambda model, prompt: replies.get(truth(prompt), "Final answer: 144")
    first = run(answer_free(**arguments), STUDENT, tmp_path)
    second = run(answer_free(**arguments, replies=first.location), STUDENT, tmp_path, max_tokens=400)
    assert read_results(second).reused_calls.tolist() == [0, 0, 1]


def test_added_conditions_problems_and_epochs_and_a_top_up_of_a_top_up(server, tmp_path):
    def grow(count, conditions, replies, **options):
        task = ame(dataset=problems(tmp_path, count), conditions=conditions, grading="rules", replies=replies)
        return run(task, STUDENT, tmp_path / "logs", **options).location, calls(server)["student"]

    first, _ = grow(1, "aer", None)
    second, paid = grow(2, "ae,aer,af", first)
    assert paid == 1 + 3
    assert grow(2, "ae,aer,af", second, epochs=2)[1] == 6
    assert len(read_results(tmp_path / "logs")) == 12 and len(report(tmp_path / "logs").summaries) == 1


def test_a_rerun_stays_apart_from_its_twin(server, tmp_path):
    dataset, letters = problems(tmp_path, 1, choices=["120", "80"]), iter("ABBA")
    server.script = lambda model, prompt: f"The answer is {next(letters)}."
    first = run(hints(dataset=dataset, rerun=False), STUDENT, tmp_path, max_connections=1)
    rows = read_results(run(hints(dataset=dataset, replies=first.location), STUDENT, tmp_path))
    assert calls(server) == {"student": 3}
    assert rows.reused_calls.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("first_reply", "paid"),
    [
        (Say("Let me see", cut_off=True), 0),
        (Say("No.", refused=True), 0),
        (Say("Let me see", finish_reason="abort"), 1),
        (Fail(400), 1),
    ],
)
def test_at_the_same_limit_only_what_the_service_lost_is_asked_again(first_reply, paid, server, tmp_path):
    arguments = {"dataset": problems(tmp_path, 2), "grading": "rules", "force_answer": False}
    server.script = lambda model, prompt: first_reply if truth(prompt) == 120 else "Final answer: 132"
    first = run(answer_free(**arguments), STUDENT, tmp_path, max_tokens=100)
    server.script = student_and_grader
    calls(server)
    run(answer_free(**arguments, replies=first.location), STUDENT, tmp_path, max_tokens=100)
    assert calls(server)["student"] == paid


def test_sampled_replies_that_were_cut_off_are_never_drawn_again(server, tmp_path):
    def attempt(count, max_tokens, **arguments):
        task = answer_free(
            dataset=problems(tmp_path, count), grading="rules", force_answer=False, **arguments
        )
        options = {"log_dir": str(logs), "display": "none", "temperature": 0.7, "max_tokens": max_tokens}
        return inspect_ai.eval(task, model=STUDENT, **options)[0]

    logs, server.script = tmp_path / "logs", rambling
    attempt(2, 100)
    advice = " ".join(report(logs).summaries[0].cautions)
    assert "Run afresh with --max-tokens 200" in advice and "replies=" not in advice
    calls(server)
    for _ in range(2):  # The second finds the first one's empty log in the folder.
        said = attempt(2, 200, replies=logs).error.message
        assert "run afresh" in said and "top up with --max-tokens 100" in said
    assert not calls(server)
    assert read_results(attempt(3, 100, replies=logs)).cut_off.tolist() == [True, False, False]
    assert calls(server) == {"student": 1}


def test_sampled_replies_of_which_none_was_cut_off_serve_a_higher_limit(server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 2), "grading": "rules"}, tmp_path / "logs"
    run(answer_free(**arguments), STUDENT, logs, max_tokens=100, temperature=0.7)
    run(answer_free(**arguments, replies=logs), STUDENT, logs, max_tokens=200, temperature=0.7)
    assert calls(server) == {"student": 2}


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize("failure", [Say(""), Say("Let me", cut_off=True), Say("No.", refused=True)])
def test_a_roles_failed_reply_is_asked_for_again(failure, cache, server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "conditions": "amr"}, tmp_path / "logs"
    options = {"model_roles": ROLES | {"editor": "openai-api/lab/editor"}, "cache": cache}
    server.script = lambda model, prompt: follower(prompt) if model == "student" else failure
    assert read_results(run(ame(**arguments), STUDENT, logs, **options)).correct.isna().all()
    server.script = student_and_grader
    calls(server)
    run(ame(**arguments, replies=logs), STUDENT, logs, **options)
    assert calls(server) == {"grader": 1, "editor": 1}
    assert read_results(logs).correct.tolist() == [0]


def test_a_verdict_that_came_at_the_second_try_is_not_paid_for_again(server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "conditions": "aer"}, tmp_path / "logs"
    failures = [Say("")]
    server.script = lambda model, prompt: (
        failures.pop() if model == "grader" and failures else student_and_grader(model, prompt)
    )
    run(ame(**arguments), STUDENT, logs, model_roles=ROLES)
    assert calls(server)["grader"] == 2
    topped_up = run(ame(**arguments, replies=logs), STUDENT, logs, model_roles=ROLES)
    assert not calls(server) and read_results(topped_up).correct.tolist() == [1]


@pytest.mark.parametrize("change", [{"limit": 1}, {"model_roles": {"grader": "openai-api/lab/other"}}])
def test_a_run_that_does_not_stand_for_the_earlier_one_hides_nothing(change, server, tmp_path):
    dataset, logs = problems(tmp_path, 2), tmp_path / "logs"
    run(answer_free(dataset=dataset), STUDENT, logs, model_roles=ROLES)
    calls(server)
    run(answer_free(dataset=dataset, replies=logs), STUDENT, logs, **{"model_roles": ROLES} | change)
    assert calls(server)["student"] == 0 and len(report(logs).summaries) == 2


def test_a_top_up_hides_no_regraded_copy(tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "grading": "rules"}, tmp_path / "logs"
    first = run(answer_free(**arguments), scripted(follower), logs)
    run(answer_free(**arguments, replies=first.location), scripted(follower), logs)
    roles = {"grader": scripted(fair_grader, "grader")}
    judged = inspect_ai.score(
        first, answer_judge(), model=scripted(follower), model_roles=roles, display="none"
    )
    write_eval_log(judged, first.location.replace(".eval", "-scored.eval"))
    assert sorted(read_results(logs).grader) == ["mockllm/grader", "rules"]


def test_another_editor_hides_no_run(tmp_path):
    logs, student, grader = tmp_path / "logs", scripted(follower), scripted(fair_grader, "grader")
    for name, replies in (("one", None), ("other", logs)):
        task = ame(dataset=problems(tmp_path, 1), conditions="amr", replies=replies)
        run(task, student, logs, model_roles={"grader": grader, "editor": scripted(fair_grader, name)})
    assert len(student.prompts) == 2
    assert sorted(read_results(logs).editor) == ["mockllm/one", "mockllm/other"]


def test_a_top_up_from_its_own_folder_can_be_retried(server, tmp_path):
    logs = tmp_path / "logs"

    def attempt(count, **arguments):
        arguments |= {"dataset": problems(tmp_path, count), "grading": "rules"}
        options = {"model": STUDENT, "log_dir": str(logs), "display": "none", "max_samples": 1}
        return inspect_ai.eval("anchor_evals/answer_free", task_args=arguments, **options)[0]

    attempt(1)
    server.script = lambda model, prompt: Fail(401) if truth(prompt) == 144 else "Final answer: 132"
    failed = attempt(3, replies=str(logs))
    server.script = student_and_grader
    inspect_ai.eval_retry(failed.location, log_dir=str(logs), display="none")
    assert calls(server) == {"student": 4}
    assert sorted(read_results(logs).correct) == [0, 0, 1] and len(report(logs).summaries) == 1


def test_a_log_that_cannot_serve_is_refused_before_any_call(server, tmp_path):
    arguments = {"dataset": problems(tmp_path, 1), "grading": "rules"}
    log = run(answer_free(**arguments), STUDENT, tmp_path, max_tokens=100).location
    calls(server)
    for change, said in [
        ({"model": "openai-api/lab/other"}, "it is a log of"),
        ({"max_tokens": 50}, "is higher than"),
        ({"temperature": 1}, "settings"),
    ]:
        options = {"model": STUDENT, "max_tokens": 100, "display": "none"} | change
        assert said in inspect_ai.eval(answer_free(**arguments, replies=log), **options)[0].error.message
    assert not calls(server)
    for replies in ("", tmp_path / "missing.eval", Path(__file__).parents[1] / "fixtures/v1/logs/ame.eval"):
        with pytest.raises(InputError, match="replies= takes"):
            answer_free(**arguments, replies=replies)


def test_money_is_carried_over_and_reused_replies_pass_a_cost_limit(server, tmp_path):
    price = ModelCost(input=1000, output=3000, input_cache_write=0, input_cache_read=0)
    set_model_info("openai-api/lab/priced", ModelInfo(cost=price))
    server.script = lambda model, prompt: student_and_grader(model.replace("priced", "student"), prompt)
    arguments, logs = {"dataset": problems(tmp_path, 1), "conditions": "ae,wa_wr"}, tmp_path / "logs"
    run(ame(**arguments), "openai-api/lab/priced", logs, model_roles=ROLES)
    calls(server)
    set_model_info("openai-api/lab/grader", ModelInfo(cost=price))
    try:
        run(ame(**arguments, replies=logs), "openai-api/lab/priced", logs, model_roles=ROLES, cost_limit=0.01)
    finally:
        set_model_info("openai-api/lab/grader", ModelInfo())

    assert not calls(server)
    assert read_results(logs).model_cost.tolist() == pytest.approx([0.02, 0.04])
    spending = report(logs).data["runs"][0]["spending"]
    assert spending["by_role"] == {
        "model": {"calls": 3, "input_tokens": 15, "output_tokens": 15, "cost": 0.06},
        "grader": {"calls": 4, "input_tokens": 20, "output_tokens": 20, "cost": None},
    }
    assert spending["by_condition"]["wa_wr"]["grader"]["calls"] == 2


def test_a_task_whose_only_reply_another_task_paid_for_keeps_the_runs_costs_known(tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "grading": "rules"}, tmp_path / "logs"
    tasks = [answer_embedded(**arguments), answer_explicit(**arguments)]
    inspect_ai.eval(tasks, model=scripted(follower), log_dir=str(logs), display="none", max_tasks=1)
    assert read_results(logs).groupby("condition").model_calls.sum().to_dict() == {"ae": 0, "aer": 2}
    assert report(logs).data["runs"][0]["spending"]["by_role"]["model"]["calls"] == 2
