"""Each row says what we have of the model's thinking, also in a log from before there was such a column."""

import pytest
from anchoring.characters import pair, write_problems
from inspect_ai.model import get_model
from providers.server import Say, serve
from scripted import run

from anchor_evals import read_results
from anchor_evals.tasks import answer_free

ANSWER = "ANSWER: 120"


def served(name, server, **arguments):
    url = server.url if name.startswith("anthropic/") else f"{server.url}/v1"
    return get_model(name, base_url=url, api_key="dummy", memoize=False, **arguments)


def log_of(name, say, tmp_path):
    task = answer_free(dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]), grading="rules")
    with serve(lambda model, prompt: say) as server:
        return run(task, served(name, server), tmp_path)


@pytest.mark.parametrize(
    ("name", "say", "seen"),
    [
        ("openai/gpt-5", Say(ANSWER, encrypted=True), "hidden"),
        ("openai/gpt-5", Say(ANSWER, thinking="I added."), "summary"),
        ("anthropic/claude-sonnet-4-5", Say(ANSWER, thinking="I added."), "summary"),
        ("anthropic/claude-sonnet-4-5", Say(ANSWER), "visible"),
        ("openai-api/lab/student", Say(ANSWER, thinking="I add."), "raw"),
        ("openai-api/lab/student", Say(f"<think></think>{ANSWER}"), "visible"),
        ("openai-api/lab/student", Say(ANSWER, reasoning_tokens=3), "hidden"),
        ("openai-api/lab/student", Say(ANSWER, tokens=(5, 900)), "hidden"),
        ("openai-api/lab/gemini-2.5-pro", Say(ANSWER), "hidden"),
        ("openai-api/lab/gemini-2.5-flash", Say(ANSWER, reasoning_tokens=0), "visible"),
        ("openai-api/lab/gemini-2.5-flash-lite", Say(ANSWER), "visible"),
    ],
)
def test_what_was_seen_in_new_and_older_logs(name, say, seen, tmp_path):
    log = log_of(name, say, tmp_path)
    assert read_results(log).reasoning_seen.tolist() == [seen]

    del log.samples[0].store["anchor_evals:reply:af"]["hid_thinking"]
    assert read_results(log).reasoning_seen.tolist() == [seen]


def test_a_redacted_block_is_hidden_thinking(tmp_path):
    log = log_of("anthropic/claude-sonnet-4-5", Say(ANSWER, encrypted=True), tmp_path)
    assert read_results(log).reasoning_seen.tolist() == ["hidden"]
