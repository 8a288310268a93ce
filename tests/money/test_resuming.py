"""A run that is killed or interrupted pays again only for the calls that were in flight."""

import itertools
import json
import os
import signal
import threading
import time
from collections import Counter

import inspect_ai
import pytest
from anchoring.characters import truth
from cli import CHECKOUT, PROCESSES, call
from cli import start as start_command
from inspect_ai.log import list_eval_logs, read_eval_log_sample_summaries
from inspect_ai.model import GenerateConfig, cache_path
from interventions.thinkers import computes, writer
from money.lab import FOLLOWER, ROLES, STUDENT, calls, evaluate, problems, steer_and_die, student_and_grader
from pandas.testing import assert_frame_equal
from providers.server import Fail, Say
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.engine.provider import AnchorAPI
from anchor_evals.tasks import ame, answer_free, hints

pytestmark = pytest.mark.slow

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


def anchoring(server, tmp_path):
    def check(rows, calls_of_a_whole_run):
        assert calls_of_a_whole_run == CLEAN.total()
        assert rows.correct.tolist() == FOLLOWER * PROBLEMS
        assert rows[["model_calls", "grader_calls", "editor_calls"]].sum().tolist() == [44, 56, 8]

    return "anchor_evals/ame", options_for(tmp_path), student_and_grader, check


def hints_with_follow_ups(server, tmp_path):
    def answer(model, prompt):
        if model == "grader":
            return "Score: [[0]]"
        return "The answer is B." if "Let me see" in prompt else Say("Let me see", cut_off=True)

    def check(rows, calls_of_a_whole_run):
        assert calls_of_a_whole_run == 7 * PROBLEMS  # Three replies, their follow-ups and a verdict.
        assert rows[["model_calls", "grader_calls"]].sum().tolist() == [6 * PROBLEMS, PROBLEMS]
        assert set(rows.answer) == {"B"} and rows.forced.all()

    options = options_for(tmp_path)
    options["task_args"] = {"dataset": problems(tmp_path, PROBLEMS, choices=["120", "132", "144", "156"])}
    return "anchor_evals/hints", options, answer, check


def interventions(server, tmp_path):
    def answer(name, prompt):
        last = next(request for request in server.requests if request["prompt"] == prompt)["messages"][-1]
        begun = last["content"] if last["role"] == "assistant" else ""
        return writer(computes)(prompt.removesuffix(begun), begun)

    def check(rows, calls_of_a_whole_run):
        assert calls_of_a_whole_run > 4 * CONNECTIONS
        assert rows.groupby("id").correct.max().tolist() == [1] * PROBLEMS

    sums = [{"question": f"Add {10 + n}+20+30+40.", "answer": str(100 + n)} for n in range(PROBLEMS)]
    (tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, sums)))
    options = options_for(tmp_path, dataset=str(tmp_path / "sums.jsonl"), grading="rules", conditions="early")
    return "anchor_evals/interventions", options, answer, check


@pytest.mark.parametrize(
    ("experiment", "share"),
    [
        (anchoring, 0.1),
        (anchoring, 0.6),
        (anchoring, 0.98),
        (hints_with_follow_ups, 0.5),
        (interventions, 0.75),
    ],
)
def test_a_killed_run_ends_as_a_whole_one_and_pays_again_only_for_calls_in_flight(
    experiment, share, server, tmp_path
):
    task, options, answer, check = experiment(server, tmp_path)

    def asked():
        """Each attempt at interventions also checks afresh that the server continues a reply."""
        prompts = [request["prompt"] for request in server.requests]
        server.requests.clear()
        return Counter(prompt for prompt in prompts if experiment is not interventions or "Add " in prompt)

    server.script = answer
    whole = read_results(inspect_ai.eval(task, **options | {"log_dir": str(tmp_path / "whole")}))
    clean = asked()

    kill_at(int(share * clean.total()), server, "eval", task, options, answer)
    assert journals()
    for journal in journals():
        with journal.open("a") as file:
            file.write('\n{"key": "half a li')
    rows, made = read_results(retry(tmp_path)), asked()

    assert not clean - made
    assert (made - clean).total() <= 2 * CONNECTIONS < share * clean.total()
    compared = ["response", "correct", "forced", "grader_calls", "editor_calls"]
    if experiment is not interventions:
        compared.append("model_calls")
    assert_frame_equal(rows[compared], whole[compared])
    check(rows, clean.total())
    assert not journals()


def test_a_killed_steering_run(model, probes, tmp_path, monkeypatch):
    dataset = problems(tmp_path, 2, choices=["120", "132", "144", "156"])
    arguments = {
        "dataset": dataset,
        "probe": str(probes / "switch"),
        "strengths": 0.1,
        "random_directions": 1,
    }
    options = {"model": f"anchor/{model}", "task_args": arguments, "max_tokens": 4, "max_connections": 1}
    options |= {"log_dir": str(tmp_path / "logs"), "display": "none"}
    process = PROCESSES.Process(target=steer_and_die, args=(dict(os.environ), options, 20))
    process.start()
    process.join(120)
    assert process.exitcode == -signal.SIGKILL

    made, generate = [], AnchorAPI.generate

    async def counted(self, **request):
        made.append(request)
        return await generate(self, **request)

    monkeypatch.setattr(AnchorAPI, "generate", counted)
    rows = read_results(retry(tmp_path))
    assert 20 - 1 + len(made) == rows.model_calls.sum() and made and not journals()


def test_a_top_up_from_the_killed_runs_folder_finds_the_retry_that_finished_it(server, tmp_path):
    killed = threading.Event()

    def script(name, prompt):
        if truth(prompt) >= 144:  # The third problem hangs until the kill.
            killed.wait(120)
        return student_and_grader(name, prompt)

    server.script = script
    command = ["eval", CHECKOUT / "tasks/ame.py", "--model", STUDENT, "-T", "grading=rules"]
    command += ["-T", f"dataset={problems(tmp_path, PROBLEMS)}", "--max-samples", "1", "--log-buffer", "1"]
    process = start_command("inspect", *command, "--log-dir", "first", cwd=tmp_path, server=server)
    while not any(truth(request["prompt"]) >= 144 for request in list(server.requests)):
        assert process.is_alive()
        time.sleep(0.05)
    (first,) = list_eval_logs(str(tmp_path / "first"))
    while len(read_eval_log_sample_summaries(first)) < 2:
        time.sleep(0.05)
    process.kill()
    process.join()
    killed.set()
    assert set(read_results(tmp_path / "first").id) == {"p0", "p1"}

    call("inspect", "eval-retry", first.name, cwd=tmp_path, server=server)
    assert sum(truth(request["prompt"]) in (120, 132) for request in server.requests) == 2 * 10
    calls(server)
    top_up = {
        "tasks": "anchor_evals/ame",
        **options_for(tmp_path, grading="rules", replies=tmp_path / "first"),
    }
    assert read_results(inspect_ai.eval(**top_up)).correct.tolist() == FOLLOWER * PROBLEMS
    assert not calls(server)

    (tmp_path / "inspect-logs").rename(tmp_path / "moved")
    assert "Add that log to replies=" in inspect_ai.eval(**top_up)[0].error.message
    assert not calls(server)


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
