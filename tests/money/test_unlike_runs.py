"""Runs that share a name, and not what it stands for, are never mixed."""

import re
from dataclasses import dataclass
from functools import partial

import inspect_ai
import pytest
from anchoring.characters import follower, reply, solver
from inspect_ai.model import get_model
from money.lab import STUDENT, calls, problems, student_and_grader
from providers.server import serve
from scripted import run, scripted

from anchor_evals import Condition, read_results
from anchor_evals.asking.requests import server_name
from anchor_evals.core.functions import describe
from anchor_evals.report.build import read_sources
from anchor_evals.tasks import ame

SUFFIX = "a"


@pytest.fixture
def other_server():
    with serve(student_and_grader) as server:
        yield server


def on(server, name=STUDENT):
    return get_model(name, base_url=f"{server.url}/v1", api_key="dummy", memoize=False)


def test_a_top_up_from_another_server_is_refused_unless_the_model_is_the_same(server, other_server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 2), "grading": "rules"}, tmp_path / "logs"
    run(ame(**arguments, conditions="ae"), STUDENT, logs)  # Its address comes from the environment.
    task = ame(**arguments, conditions="ae,af", replies=logs)
    said = inspect_ai.eval(task, model=on(other_server), display="none")[0].error.message
    assert f"localhost:{server.server_port}" in said and f"localhost:{other_server.server_port}" in said
    assert "same_model=true" in said and not calls(other_server)

    second = run(ame(**arguments, conditions="ae,af", replies=logs, same_model=True), on(other_server), logs)
    assert calls(other_server) == {"student": 2} and len(read_results(logs)) == 4
    run(ame(**arguments, conditions="ae,af", replies=second.location), on(other_server), logs)
    assert not calls(other_server) and len(read_sources([str(logs)]).runs) == 1


@pytest.mark.parametrize(("same_model", "lines"), [(False, 2), (True, 1)])
def test_a_report_pools_two_servers_only_on_the_users_word(same_model, lines, server, other_server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "grading": "rules"}, tmp_path / "logs"
    run(ame(**arguments, conditions="ae"), STUDENT, logs)
    vouched = {"replies": logs, "same_model": True} if same_model else {}
    run(ame(**arguments, conditions="af", **vouched), on(other_server), logs)
    runs = read_sources([str(logs)]).runs
    assert len(runs) == lines and all(("server localhost" in run.label) != same_model for run in runs)


def test_a_grader_on_another_server_is_asked_again(server, other_server, tmp_path):
    arguments, logs = {"dataset": problems(tmp_path, 1), "conditions": "aer"}, tmp_path / "logs"
    run(ame(**arguments), STUDENT, logs, model_roles={"grader": on(server, "openai-api/lab/grader")})
    calls(server)
    roles = {"grader": on(other_server, "openai-api/lab/grader")}
    run(ame(**arguments, replies=logs), STUDENT, logs, model_roles=roles)
    assert not calls(server) and calls(other_server) == {"grader": 1}


def test_a_servers_name_holds_no_secret_and_outlasts_a_new_key():
    assert server_name("https://me:hunter2@Lab.example:8000/v1/?api_key=hunter2") == "lab.example:8000"
    one, other = (server_name(f"https://lab.example/{key}/v1") for key in ("hunter2", "hunter3"))
    assert one != other and "hunter" not in one


def test_conditions_that_close_over_different_values_are_not_pooled(tmp_path):
    def ending_in(answer):
        return Condition("mine", edit_chain=lambda chain, problem: reply(answer))

    dataset, logs = problems(tmp_path, 2), tmp_path / "logs"
    model = scripted(lambda prompt: follower(prompt) if "Reference reasoning" in prompt else solver(prompt))
    for answer, problem in ((120, "p0"), (7, "p1")):
        run(
            ame(dataset=dataset, grading="rules", conditions=[ending_in(answer)]),
            model,
            logs,
            sample_id=problem,
        )
    assert [run.frame.correct.tolist() for run in read_sources([str(logs)]).runs] == [[1], [0]]


def append(chain, problem, suffix="", keep=None):
    return chain + suffix


@dataclass
class Appender:
    suffix: str

    def __call__(self, chain, problem):
        return chain + self.suffix


def through_a_helper(suffix):
    def helper(chain):
        return chain + suffix

    return lambda chain, problem: helper(chain)


@pytest.mark.parametrize(
    "make",
    [
        through_a_helper,
        Appender,
        lambda suffix: Appender(suffix).__call__,
        lambda suffix: partial(append, suffix=suffix),
        lambda suffix: partial(append, keep={"rules": [re.compile(suffix), {suffix, "c"}]}),
        lambda suffix: lambda chain, problem, suffix=suffix: chain + suffix,
        lambda suffix: {"a": lambda chain, _: chain.upper(), "b": lambda chain, _: chain.lower()}[suffix],
    ],
)
def test_a_function_is_known_by_every_value_that_it_draws_on(make):
    assert describe(make("a")) == describe(make("a")) != describe(make("b"))


def test_a_global_counts_and_a_value_that_cannot_be_seen_matches_no_other(monkeypatch):
    def edit(chain, problem):
        return edit(chain + SUFFIX, problem)

    before = describe(edit)
    monkeypatch.setitem(globals(), "SUFFIX", "b")
    assert describe(edit) != before
    assert describe(partial(append, keep=object())) != describe(partial(append, keep=object()))
