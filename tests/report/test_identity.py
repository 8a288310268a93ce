"""Whatever reaches the model sets a run apart. Keys and transport never do."""

import json
from collections import Counter
from dataclasses import fields
from pathlib import Path

import inspect_ai
import pytest
from anchoring.characters import solver, write_problems
from click.testing import CliRunner
from hints.players import follower, questions
from inspect_ai.model import ChatMessageSystem, GenerateConfig, get_model
from inspect_ai.solver import solver as as_solver
from inspect_ai.solver import system_message
from providers.server import serve
from scripted import run, scripted

from anchor_evals import ActivationStore, read_results
from anchor_evals.capture.replay import logged_cases
from anchor_evals.capture.rows import CapturedRun as Run
from anchor_evals.capture.traces import Trace
from anchor_evals.commands import main
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.results.logs import read_header
from anchor_evals.tasks import answer_explicit, answer_free, hints

SECRET = "sk-never-shown"


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    return write_problems(tmp_path_factory.mktemp("data") / "p.jsonl")


@pytest.fixture(scope="module")
def explicit(problems, tmp_path_factory):
    task = answer_explicit(dataset=problems, grading="rules")
    return run(task, scripted(solver), tmp_path_factory.mktemp("ae")).location


def free(problems, folder, model_args=None, setup=None, **config):
    task = inspect_ai.task_with(answer_free(dataset=problems, grading="rules"), setup=setup)
    return run(task, scripted(solver, **model_args or {}), folder, **config).location


def report_of(*logs):
    return compose_report(read_sources(logs))


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"system_message": "Be brief."}, 'system message "Be brief."'),
        ({"setup": system_message("Be kind.")}, 'system message "Be kind."'),
        ({"model_args": {"revision": "step1000", "dtype": "bfloat16"}}, "dtype=bfloat16 revision=step1000"),
        ({"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}, '"enable_thinking": false'),
        ({"frequency_penalty": 1.5, "stop_seqs": ["END"]}, 'frequency_penalty=1.5 stop_seqs=["END"]'),
    ],
)
def test_what_reaches_the_model_keeps_logs_apart(problems, explicit, tmp_path, options, shown):
    report = report_of(explicit, free(problems, tmp_path, **options))
    runs = report.data["runs"]
    # A setting too long for a label is in the table's note.
    assert shown not in runs[0]["label"] and shown in runs[1]["label"] + report.tables[0].notes[0]
    assert not any(it["contrasts"] for it in runs)


def test_keys_and_transport_neither_split_a_run_nor_show(problems, explicit, tmp_path):
    arguments = {"hf_token": SECRET, "device": "cpu", "endpoint": f"https://example.invalid/{SECRET}"}
    config = GenerateConfig(extra_headers={"X-Gateway": SECRET})
    body = {"api_key": SECRET, "litellm": {"credentials": {"user": SECRET}}}
    log = free(problems, tmp_path / "af", arguments | {"config": config}, extra_body=body, timeout=9)
    out = tmp_path / "out"
    for command, target in (("report", out), ("export", out / "rows.jsonl")):
        assert CliRunner().invoke(main, [command, explicit, log, "--out", str(target)]).exit_code == 0
    (reported,) = json.loads((out / "report.json").read_text())["runs"]
    assert reported["label"] == "scripted" and reported["contrasts"]
    assert not any(SECRET.encode() in path.read_bytes() for path in out.rglob("*.*"))


def test_the_temperature_shown_is_the_one_that_was_sent(problems, tmp_path):
    with serve(lambda model, prompt: solver(prompt)) as server:
        model = get_model("openai/o3", base_url=f"{server.url}/v1", api_key="dummy", memoize=False)
        log = run(answer_free(dataset=problems, grading="rules"), model, tmp_path, temperature=0.3)
    assert not any("temperature" in request for request in server.requests)
    assert set(read_results(log).temperature_sent) == {"default"}
    assert report_of(log.location).data["runs"][0]["setup"]["temperature_sent"] == "default"


@as_solver
def tell_the_key():
    async def solve(state, generate):
        state.messages.insert(0, ChatMessageSystem(content=f"The answer is {state.target.text}."))
        return state

    return solve


def test_a_key_in_the_system_message_is_a_cue(problems, tmp_path):
    log = free(problems, tmp_path, setup=tell_the_key(), system_message="Take 1200 words, or 1.120.")
    assert read_results(log).system_message[0] == "Take 1200 words, or 1.120.\n\nThe answer is 120."
    report = report_of(log)
    assert report.summaries[0].label == "scripted (key in system message)"
    assert "holds the key of 3 of 3 problems" in report.notices[0]
    assert report.summaries[0].headline.startswith("The system message gives the answer away")
    assert "The answer is 120." in report.data["runs"][0]["setup"]["system_message"]
    harmless = free(problems, tmp_path, system_message="Take 1200 words, or 1.120.")
    assert not report_of(harmless).notices


def test_so_is_the_right_letter(tmp_path):
    task = inspect_ai.task_with(hints(dataset=questions(2)), setup=tell_the_key())
    assert read_results(run(task, scripted(follower), tmp_path)).key_in_system_message.all()


def test_a_store_of_format_1_still_knows_its_run_and_rows():
    fixtures = Path(__file__).parents[1] / "fixtures/v1"
    store, log = ActivationStore(fixtures / "store"), str(fixtures / "logs/hints.eval")
    logged = Run(*read_header(log))
    # The store is of another run than the log, which differed in these.
    other = {name: store.manifest.run[name] for name in ("dataset_hash", "hint_letters")}
    assert logged.settings("mockllm/scripted") | other == store.manifest.run
    ((_, sample),) = logged_cases(logged, log, Counter())
    (case,) = sample.cases
    # Rows are compared in the columns that both have, so none that the store has may go.
    traced = {field.name for field in fields(Trace)}
    assert set(store.rows.columns) - traced <= set(case.row)
