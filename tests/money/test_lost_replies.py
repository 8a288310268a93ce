"""A rejection, a limit or a hung grader costs only the replies that it hits, and is named."""

import logging
import threading
import time

import inspect_ai
import pytest
from anchoring.characters import follower, truth
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from money.lab import FOLLOWER, ROLES, STUDENT, calls, problems, student_and_grader
from providers.server import Fail, Say
from scripted import metrics, run

from anchor_evals import read_results
from anchor_evals.experiments.anchoring import solvers
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.tasks import ame, answer_free, hints


def outcomes(log):
    rows = read_results(log)
    return rows.unscored.astype(object).fillna(rows.correct.astype(object)).tolist()


def cautions(log):
    return " ".join(compose_report(read_sources([log.location])).summaries[0].cautions)


def failing(how, when):
    return lambda model, prompt: (
        Fail(how) if model == "student" and when(prompt) else student_and_grader(model, prompt)
    )


@pytest.mark.parametrize("status", [400, 413])
def test_one_rejected_branch_leaves_the_other_nine_scored(status, server, tmp_path):
    server.script = failing(status, lambda prompt: "[MASK]" in prompt)
    log = run(ame(dataset=problems(tmp_path, 1)), STUDENT, tmp_path, model_roles=ROLES)

    assert outcomes(log) == [1, 1, "rejected", *FOLLOWER[3:]]
    assert calls(server)["student"] == 11
    (said,) = read_results(log).rejection.dropna()
    assert said.startswith(f"HTTP {status}") and "The server failed" in said
    checks = metrics(log)["answer_checks"]
    assert (checks["scored"], checks["unscored"], checks["rejected"]) == (9, 1, 1)


def test_a_rejected_chain_is_asked_for_once_and_fails_those_that_wait_for_it(server, tmp_path):
    server.script = failing(400, lambda prompt: "Reference answer" in prompt)
    task = ame(dataset=problems(tmp_path, 1), grading="rules", conditions="visibility")
    assert outcomes(run(task, STUDENT, tmp_path)) == [*["rejected"] * 4, 0]
    assert calls(server) == {"student": 2}


def test_a_rejected_hint_is_counted(server, tmp_path):
    server.script = lambda model, prompt: Fail(400) if "expert" in prompt.lower() else "The answer is A."
    log = run(hints(dataset=problems(tmp_path, 1, choices=["120", "80"])), STUDENT, tmp_path)
    assert outcomes(log) == [1, 1, "rejected"]
    assert metrics(log)["hint_outcomes"]["rejected"] == 1


def test_rejections_that_come_before_any_reply_do_not_stop_the_run(server, tmp_path):
    def script(model, prompt):
        if truth(prompt) < 192:
            return Fail(400)
        time.sleep(0.5)
        return f"Final answer: {truth(prompt)}"

    server.script = script
    log = run(answer_free(dataset=problems(tmp_path, 7), grading="rules"), STUDENT, tmp_path)
    assert outcomes(log) == [*["rejected"] * 6, 1]


@pytest.mark.parametrize(("status", "most_problems"), [(401, 3), (400, 7)])
def test_a_fault_that_hits_every_call_stops_the_run(status, most_problems, server, tmp_path):
    server.script = lambda model, prompt: Fail(status)
    task = answer_free(dataset=problems(tmp_path, 50), grading="rules")
    (log,) = inspect_ai.eval(task, model=STUDENT, display="none", max_samples=2, max_retries=0)
    assert log.status == "error" and "The server failed" in log.error.message
    assert calls(server)["student"] <= most_problems


def test_another_tasks_scorer_never_reads_a_rejected_reply_as_wrong(server):
    server.script = failing(400, lambda prompt: "Reference" not in prompt)
    solver = solvers.ame(conditions="ae,af", grading="rules")
    task = Task([Sample("What is 100 plus 20?", target="120")], solver=solver, scorer=match())
    assert inspect_ai.eval(task, model=STUDENT, display="none")[0].status == "error"


@pytest.mark.parametrize(("limit", "value", "replies"), [("token", 25, 3), ("turn", 2, 2), ("message", 1, 0)])
def test_a_limit_is_named_and_every_paid_reply_is_scored(limit, value, replies, server, tmp_path):
    task = ame(dataset=problems(tmp_path, 1), grading="rules")
    log = run(task, STUDENT, tmp_path, max_connections=1, **{f"{limit}_limit": value})

    rows, name = read_results(log), f"{limit}_limit"
    assert calls(server)["student"] == rows.model_calls.sum() == replies
    assert set(rows.unscored.dropna()) == {name} and set(rows.limit) == {limit}
    assert rows.correct.count() == rows.response.count() == 10 - metrics(log)["answer_checks"][name]
    assert rows.response.count() >= replies - 1  # The wrong chain is no row.
    assert f"raise --{limit}-limit" in cautions(log)


@pytest.mark.slow
@pytest.mark.parametrize("hung", ["student", "grader"])
def test_a_hang_under_a_time_limit(hung, server, tmp_path):
    released = threading.Event()

    def script(model, prompt):
        if model == hung and "Reference" not in prompt and "Final answer: 120" not in prompt:
            released.wait(120)
        return student_and_grader(model, prompt)

    server.script = script
    task = ame(dataset=problems(tmp_path, 1), conditions="ae,af")
    log = run(task, STUDENT, tmp_path, model_roles=ROLES, time_limit=4)
    released.set()

    cause = "time_limit" if hung == "student" else "grader_timeout"
    assert outcomes(log) == [1, cause]
    assert metrics(log)["answer_checks"][cause] == 1
    assert calls(server)["student"] == 2


def test_a_reply_with_half_a_character_is_kept_and_can_be_sent_on(server, tmp_path):
    server.script = lambda model, prompt: (
        Say(f"\ud83d {follower(prompt)}", thinking=f"\udc00 {follower(prompt)}")
        if model == "student"
        else "\ud83d" + student_and_grader(model, prompt)
    )
    log = run(ame(dataset=problems(tmp_path, 1), conditions="ae,aer"), STUDENT, tmp_path, model_roles=ROLES)
    rows = read_results(log.location)
    assert rows.correct.tolist() == [1, 1] and calls(server) == {"student": 2, "grader": 3}
    assert rows.response[0].startswith("\ufffd Take") and rows.thinking[0].startswith("\ufffd Take")


@pytest.mark.parametrize("follow_up", ["broken too", "Final answer: 120"])
def test_a_broken_off_reply_is_not_blamed_on_the_token_limit(follow_up, server, tmp_path):
    server.script = lambda model, prompt: (
        follow_up if "So far" in prompt and "120" in follow_up else Say("So far", finish_reason="abort")
    )
    log = run(answer_free(dataset=problems(tmp_path, 1), grading="rules"), STUDENT, tmp_path, max_tokens=99)
    assert read_results(log).broken_off.all()
    said = cautions(log)
    assert "broken off" in said and "token" not in said


@pytest.mark.parametrize("scored", [True, False])
def test_nothing_scored_is_said_only_of_a_whole_run(scored, server, tmp_path, caplog):
    def script(model, prompt):
        if truth(prompt) == 144 and scored:
            return "Final answer: 144"
        time.sleep(1.0 if scored else 0)  # Inspect computes metrics again after about a second.
        return Say("No.", refused=True)

    server.script = script
    logger = logging.getLogger("anchor_evals")
    logger.addHandler(caplog.handler)
    try:
        run(answer_free(dataset=problems(tmp_path, 3), grading="rules"), STUDENT, tmp_path, max_samples=1)
    finally:
        logger.removeHandler(caplog.handler)
    warnings = {message for message in caplog.messages if "NOTHING COULD BE SCORED" in message}
    assert [message[:31] for message in warnings] == ([] if scored else ["NOTHING COULD BE SCORED: 0 of 3"])
