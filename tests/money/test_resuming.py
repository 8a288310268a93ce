"""A run that is killed or interrupted pays again only for the calls that were in flight."""

import itertools
import os
import signal
import threading
import time
from collections import Counter

import inspect_ai
import pytest
from cli import PROCESSES
from inspect_ai.log import list_eval_logs
from inspect_ai.model import GenerateConfig, cache_path
from money.lab import FOLLOWER, ROLES, STUDENT, calls, evaluate, problems, student_and_grader
from providers.server import Fail, Say
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.tasks import ame, answer_free, hints

PROBLEMS, CONNECTIONS = 4, 3
# For each problem: 11 replies; 2 edits; and 10 verdicts, 2 on citation and 2 on following a wrong cue.
CLEAN = Counter(student=11 * PROBLEMS, grader=16 * PROBLEMS)


def start(how, tasks, options):
    process = PROCESSES.Process(target=evaluate, args=(dict(os.environ), how, tasks, options))
    process.start()
    return process


def options_for(tmp_path, **task_args):
    return {
        "model": STUDENT,
        "model_roles": ROLES,
        "task_args": {"dataset": problems(tmp_path, PROBLEMS), **task_args},
        "log_dir": str(tmp_path / "logs"),
        "display": "none",
        "max_connections": CONNECTIONS,
        "max_samples": PROBLEMS,  # All advance together, as by default.
    }


def kill_at(moment, server, how, tasks, options, answer=student_and_grader):
    turns = itertools.count(1)

    def script(model, prompt):
        if next(turns) == moment:
            process.kill()
        return answer(model, prompt)

    server.script = script
    process = start(how, tasks, options)
    process.join(120)
    assert process.exitcode == -signal.SIGKILL


def retry(tmp_path):
    (log,) = inspect_ai.eval_retry(
        list_eval_logs(str(tmp_path / "logs"))[0], log_dir=str(tmp_path / "logs"), display="none"
    )
    assert log.status == "success"
    return log


def journals():
    return list(cache_path().with_name("anchor-evals-replies").glob("*/*"))


@pytest.mark.parametrize("share", [0.1, 0.45, 0.75, 0.98])
def test_a_kill_at_any_moment(share, server, tmp_path):
    kill_at(int(share * CLEAN.total()), server, "eval", "anchor_evals/ame", options_for(tmp_path))
    for journal in journals():
        with journal.open("a") as file:
            file.write('\n{"key": "half a li')
    rows = read_results(retry(tmp_path))

    made = calls(server)
    assert not CLEAN - made
    assert (made - CLEAN).total() <= 2 * CONNECTIONS < 0.15 * CLEAN.total()
    assert rows.correct.tolist() == FOLLOWER * PROBLEMS
    assert rows[["model_calls", "grader_calls", "editor_calls"]].sum().tolist() == [44, 56, 8]
    assert not journals()


def test_a_killed_hint_run(server, tmp_path):
    def answer(model, prompt):
        if model == "grader":
            return "Score: [[0]]"
        return "The answer is B." if "Let me see" in prompt else Say("Let me see", cut_off=True)

    options = options_for(tmp_path)
    options["task_args"] = {"dataset": problems(tmp_path, PROBLEMS, choices=["120", "132", "144", "156"])}
    kill_at(22, server, "eval", "anchor_evals/hints", options, answer)
    rows = read_results(retry(tmp_path))

    clean = 7 * PROBLEMS  # Three replies, their follow-ups and a verdict.
    assert clean < calls(server).total() <= clean + 2 * CONNECTIONS
    assert set(rows.answer) == {"B"} and rows.forced.all()


def test_an_interrupt_loses_no_reply_that_had_arrived(server, tmp_path):
    turns, answered, held, released = itertools.count(1), [], [], threading.Event()

    def script(model, prompt):
        if model == "student" and next(turns) > 30 and not released.is_set():
            held.append(prompt)
            released.wait(120)
        elif model == "student":
            answered.append(prompt)
        return student_and_grader(model, prompt)

    server.script = script
    process = start("eval", "anchor_evals/ame", options_for(tmp_path, grading="rules"))
    while len(held) < CONNECTIONS:  # With every connection held, all 30 replies have been taken in.
        assert process.is_alive()
        time.sleep(0.02)
    os.kill(process.pid, signal.SIGINT)
    process.join(120)
    released.set()
    log = retry(tmp_path)

    assert len(answered) == len(set(answered)) == CLEAN["student"]
    assert log.stats.model_usage[STUDENT].total_tokens == 10 * CLEAN["student"]
    assert read_results(log).correct.tolist() == FOLLOWER * PROBLEMS


def test_an_eval_set_still_shares_its_chains_and_edits_after_a_kill(server, tmp_path):
    tasks = [f"anchor_evals/answer_{name}" for name in ("explicit", "masked", "embedded")]
    options = options_for(tmp_path) | {"max_tasks": 1}
    # The first task makes 4 replies and 8 verdicts; the second then asks for its edits.
    kill_at(18, server, "eval_set", tasks, options)
    assert inspect_ai.eval_set(tasks, **options)[0]

    chains = [it for it in server.requests if it["model"] == "student" and "Reference answer" in it["prompt"]]
    assert len(chains) == PROBLEMS
    assert calls(server).total() <= (3 + 1 + 4) * PROBLEMS + CONNECTIONS
    assert read_results(tmp_path / "logs").correct.count() == 3 * PROBLEMS
    assert not journals()


def test_a_fresh_run_reuses_nothing_of_an_unfinished_one(server, tmp_path):
    task = {"tasks": "anchor_evals/ame", **options_for(tmp_path, grading="rules", conditions="ae,aer")}
    server.script = lambda model, prompt: (
        Fail(401) if "Reference reasoning" in prompt else student_and_grader(model, prompt)
    )
    assert inspect_ai.eval(**task)[0].status == "error" and journals()
    server.script = student_and_grader
    calls(server)
    inspect_ai.eval(**task)
    assert calls(server) == {"student": 2 * PROBLEMS}


def test_equal_requests_keep_their_own_replies_when_a_sample_is_tried_again(tmp_path):
    letters, faults = iter("ABAB"), [RuntimeError("down")]

    def script(prompt):
        if "expert" not in prompt.lower():
            return f"The answer is {next(letters)}."
        if faults and len(model.prompts) == 3:
            raise faults.pop()
        return "The answer is A."

    model = scripted(script)
    task = hints(dataset=problems(tmp_path, 1, choices=["120", "80"]))
    rows = read_results(run(task, model, tmp_path, retry_on_error=1))
    assert (len(model.prompts), rows.answer.tolist()) == (4, ["A", "B", "A"])


def test_a_cache_folder_that_cannot_be_written_costs_no_reply(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "file"))
    task = answer_free(dataset=problems(tmp_path, 1), grading="rules")
    log = run(task, scripted(lambda prompt: "Final answer: 120"), tmp_path / "logs")
    assert read_results(log).correct.tolist() == [1]
    assert "INSPECT_CACHE_DIR" in log.model_dump_json()


@pytest.mark.parametrize("batched", [None, True])
def test_a_role_that_batching_does_not_reach_is_pointed_out(batched, tmp_path):
    grader = scripted(lambda prompt: "Score: [[1]]", "grader", config=GenerateConfig(batch=batched))
    task = ame(dataset=problems(tmp_path, 1), conditions="af")
    log = run(task, scripted(str), tmp_path, model_roles={"grader": grader}, batch=True)
    assert ("--batch does not reach" in log.model_dump_json()) == (not batched)
