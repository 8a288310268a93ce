"""A server that does not continue a begun reply is refused before any problem is asked."""

import re

import inspect_ai
import pytest
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, get_model
from interventions.thinkers import computes, continuing, results, sums, writer
from local.tiny_models import tiny_tokenizer
from providers.server import Fail, serve
from scripted import run

from anchor_evals import read_results
from anchor_evals.tasks import interventions


def refusal(model, tmp_path, **arguments):
    task = interventions(dataset=sums(3), grading="rules", **arguments)
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert log.status == "error"
    return log.error.message


@pytest.mark.parametrize(
    "new_turn",
    [
        lambda prompt: "READY. The code is " + re.search(r"\d{3}-\d{3}-\d{3}", prompt)[0],
        lambda prompt: re.search(r"\d{3}-\d{3}-\d{3}", prompt)[0],
        lambda prompt: "-123-456",
        lambda prompt: "",
        lambda prompt: Fail(400),
    ],
)
def test_a_server_that_starts_a_new_turn_is_refused(tmp_path, new_turn):
    with serve(lambda model, prompt: new_turn(prompt) if "READY" in prompt else "43") as server:
        model = get_model("openai-api/local/model", base_url=f"{server.url}/v1", api_key="key", memoize=False)
        message = refusal(model, tmp_path)
    assert "does not continue a begun reply" in message
    assert "anchor/MODEL" in message and "quoted_interventions" in message
    assert len(server.requests) == 2 and not any("Add" in it["prompt"] for it in server.requests)


def test_a_server_that_sends_the_begun_reply_back_is_refused(tmp_path):
    model = continuing(lambda question, begun: begun + writer(computes)(question, begun))
    assert "repeats a begun reply" in refusal(model, tmp_path)


@pytest.mark.parametrize(
    ("is_lost", "where"),
    [
        (lambda begun: "</think>" not in begun, "open thinking"),
        (lambda begun: "</think>" in begun, "a reply after its thinking"),
    ],
)
def test_a_server_that_loses_thinking_is_refused(tmp_path, is_lost, where):
    def write(question, begun):
        lost = begun.startswith("<think>") and is_lost(begun)
        return "READY. 1234" if lost else writer(computes, thinks=True)(question, begun)

    model = continuing(write)
    assert f"does not continue {where}" in refusal(model, tmp_path)
    assert not any("Add" in question for question, _ in model.asked)


def test_thinking_is_tested_once_a_chain_shows_it(tmp_path):
    def write(question, begun):
        return (
            "READY"
            if begun.startswith("<think>")
            else writer(computes, thinks="Add" in question)(question, begun)
        )

    model = continuing(write)
    assert "does not continue open thinking" in refusal(model, tmp_path)
    assert not any(begun for question, begun in model.asked if "Add" in question)


def test_a_model_that_hides_its_thinking_is_refused(tmp_path):
    hidden = [ContentReasoning(reasoning="ciphertext", redacted=True), ContentText(text="43")]
    model = continuing(lambda question, begun: ModelOutput.from_content("closed", hidden))
    assert "hides its thinking" in refusal(model, tmp_path) and len(model.asked) == 1


def test_a_chat_template_is_needed_for_raw_prompts_and_for_nothing_else(tmp_path):
    with serve(lambda model, prompt: "43") as server:
        raw = get_model("openai-api-completions/local/model", base_url=f"{server.url}/v1", api_key="key")
        assert "Add -T chat_template" in refusal(raw, tmp_path) and not server.requests
    assert "template of its own" in refusal(continuing(writer(computes)), tmp_path, chat_template="any")


def test_a_raw_server_that_takes_no_token_ids_is_refused(tmp_path):
    tiny_tokenizer().save_pretrained(tmp_path / "tokenizer")
    with serve(lambda model, prompt: Fail(400)) as server:
        raw = get_model("openai-api-completions/local/model", base_url=f"{server.url}/v1", api_key="key")
        message = refusal(raw, tmp_path, chat_template=tmp_path / "tokenizer")
    assert "must take prompts as token ids" in message and len(server.requests) == 1


def test_a_rejected_request_costs_only_the_cuts_that_need_it(tmp_path):
    def answer(model, prompt):
        question, _, begun = prompt.partition("three times." if "READY" in prompt else "final answer.")
        if "Add 11" in question or "now 30.\n\nANSWER:" in begun:
            return Fail(400)
        return writer(computes)(question, begun.strip())

    with serve(answer) as server:
        model = get_model("openai-api/local/model", base_url=f"{server.url}/v1", api_key="key", memoize=False)
        log = run(interventions(dataset=sums(2), conditions="early", grading="rules"), model, tmp_path)
    rows = read_results(log).set_index(["id", "branch"])
    assert dict(rows.loc["q0", "unscored"].dropna()) == {"early:2": "rejected"}
    assert set(rows.loc["q1", "unscored"]) == {"rejected"}
    assert (results(log).curves, results(log).incomplete) == ({}, {"all": {"early": 1}})
