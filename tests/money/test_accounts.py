"""A fault of the account stops the run, a retry finishes it, and no key is ever written."""

import itertools
import logging
from collections import Counter

import inspect_ai
import pytest
from anchoring.characters import pair, truth, write_problems
from cli import DUMMY_KEY
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model
from money.lab import FOLLOWER, STUDENT, calls, problems, student_and_grader
from providers.server import Fail
from scripted import run

from anchor_evals import build_report, read_results
from anchor_evals.tasks import ame, answer_free

pytestmark = pytest.mark.slow

NO_CREDIT = Fail(400, "Your credit balance is too low to access the API.")
CLEAN = Counter(student=22, grader=28, editor=4)


@pytest.fixture
def services(server, monkeypatch):
    """The same server as Anthropic and OpenAI too."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    for name in ("ANTHROPIC", "OPENAI", "LAB"):
        monkeypatch.setenv(f"{name}_API_KEY", DUMMY_KEY)
    return server


@pytest.mark.parametrize(
    ("provider", "name", "replies", "fault"),
    [
        ("anthropic", "student", 9, NO_CREDIT),
        ("anthropic", "grader", 9, NO_CREDIT),
        ("anthropic", "editor", 1, NO_CREDIT),
        ("openai-api/lab", "student", 9, Fail(400, "Words that no list could hold.")),
        ("openai-api/lab", "student", 9, Fail(429, "insufficient_quota")),
        ("openai-api/lab", "grader", 9, Fail(402)),
        ("openai-api/lab", "editor", 1, Fail(401)),
    ],
)
def test_a_fault_of_the_account_stops_the_run_and_a_retry_finishes_it(
    provider, name, replies, fault, services, tmp_path
):
    turns, answered = itertools.count(1), Counter()

    def script(model, prompt):
        if model == name and is_broke and next(turns) > replies:
            return fault
        answered[model] += 1
        return student_and_grader(model, prompt)

    services.script, is_broke = script, True
    (stopped,) = inspect_ai.eval(
        "anchor_evals/ame",
        model=f"{provider}/student",
        model_roles={role: f"{provider}/{role}" for role in ("grader", "editor")},
        task_args={"dataset": problems(tmp_path, 2)},
        max_connections=1,
        display="none",
    )
    assert stopped.status == "error" and "eval-retry" in stopped.error.message
    assert fault.message in stopped.error.message

    is_broke = False
    (finished,) = inspect_ai.eval_retry(stopped.location, display="none")
    assert read_results(finished).correct.tolist() == FOLLOWER * 2
    # Each of the other two models may have had one call in flight.
    assert answered[name] == CLEAN[name] and not CLEAN - answered and (answered - CLEAN).total() <= 2


def test_many_rejections_that_blame_their_requests_cost_one_call_and_do_not_stop_the_run(server, tmp_path):
    def script(model, prompt):
        return f"Final answer: {truth(prompt)}" if truth(prompt) == 120 else Fail(400, f"Flagged: {prompt}")

    server.script = script
    sums = [pair(number) for number in range(7)]
    worded = [row | {"question": f"My credit balance is low. {row['question']}"} for row in sums]
    dataset = write_problems(tmp_path / "p.jsonl", worded)
    log = run(answer_free(dataset=dataset, grading="rules"), STUDENT, tmp_path)
    assert read_results(log).unscored.dropna().tolist() == ["rejected"] * 6
    assert calls(server) == {"student": 7 + 1}


@pytest.mark.parametrize(
    ("provider", "name", "status"),
    [
        ("openai-api/lab", "student", 400),
        ("openai-api/lab", "student", 200),
        ("openai-api/lab", "grader", 403),
        ("openai-api/lab", "student", 500),
        ("anthropic", "grader", 401),
        ("openai", "student", 422),
    ],
)
def test_a_key_that_a_server_quotes_is_never_written(
    provider, name, status, services, tmp_path, caplog, capfd
):
    said = f"Something is wrong with the key {DUMMY_KEY}."

    def script(model, prompt):
        if model == name and "Reference" not in prompt:
            return said if status == 200 else Fail(status, said)
        return student_and_grader(model, prompt)

    services.script = script
    student, grader = (get_model(f"{provider}/{model}", memoize=False) for model in ("student", "grader"))
    task = ame(dataset=problems(tmp_path, 1), conditions="ae,af")
    options = {
        "model_roles": {"grader": grader},
        "max_retries": 0,
        "log_model_api": True,
        "max_connections": 1,
    }
    logger = logging.getLogger("anchor_evals")
    logger.addHandler(caplog.handler)
    try:
        (log,) = inspect_ai.eval(task, model=student, display="none", **options)
    finally:
        logger.removeHandler(caplog.handler)

    logged = read_eval_log(log.location, resolve_attachments="full").model_dump_json()
    assert "with the key <redacted>" in logged
    build_report(log.location).write(tmp_path / "report")
    files = [path.read_bytes().decode(errors="replace") for path in tmp_path.rglob("*") if path.is_file()]
    for text in (logged, read_results(log.location).to_csv(), caplog.text, *capfd.readouterr(), *files):
        assert DUMMY_KEY not in text


def test_no_provider_stays_patched(server, tmp_path):
    model = get_model(STUDENT, memoize=False)
    before = set(vars(model.api))
    run(answer_free(dataset=problems(tmp_path, 2), grading="rules"), model, tmp_path)
    assert not any(callable(value) for name, value in vars(model.api).items() if name not in before)
