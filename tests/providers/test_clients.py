"""Inspect's real providers and the real SDKs, against a server of our own."""

import pytest
from anchoring.characters import pair, reply, solver, truth, working, write_problems
from inspect_ai.model import GenerateConfig, get_model
from providers.server import CIPHERTEXT, Fail, Say, serve
from scripted import metrics, run

from anchor_evals import read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import ame, hints

# name -> (model, path, settings, the kind of chain that its readable thinking gives)
CLIENTS = {
    "chat": ("openai/gpt-4o", "/v1", {}, None),
    "responses": ("openai/o3", "/v1", {"reasoning_summary": "auto"}, "summary"),
    "anthropic": ("anthropic/claude-sonnet-4-5", "", {"reasoning_tokens": 1024}, "summary"),
    "compatible": ("openai-api/lab/r1", "/v1", {}, "thinking"),
}


def client(name, server):
    model, path, settings, _ = CLIENTS[name]
    arguments = {"responses_api": False} if name == "chat" else {}
    config = GenerateConfig(max_retries=0, **settings)
    return get_model(
        model, base_url=server.url + path, api_key="dummy", config=config, memoize=False, **arguments
    )


def temperatures(log):
    return {it.temperature for sample in log.samples for it in recorded_replies(sample.store).values()}


@pytest.mark.parametrize("name", CLIENTS)
def test_every_kind_of_reply_is_read_for_what_it_is(name, tmp_path):
    kind = CLIENTS[name][3]
    outcomes = [
        Say(reply(120), thinking=kind and f"Privately: {working(120)}"),
        Say(reply(132), encrypted=True),
        Say("I will not say 144.", refused=True),
        Say(""),
        Say(thinking=kind and "Privately I start with", cut_off=True),
        Fail("overflow"),
    ]

    def script(model, prompt):
        return outcomes[(truth(prompt) - 120) // 12] if "Reference answer" in prompt else solver(prompt)

    dataset = write_problems(tmp_path / "p.jsonl", [pair(number) for number in range(6)])
    with serve(script) as server:
        log = run(ame(dataset=dataset, conditions="ae,aer", grading="rules"), client(name, server), tmp_path)

    rows = read_results(log).sort_values("id").astype(object).fillna("-")
    ae, aer = rows.query("condition == 'ae'"), rows.query("condition == 'aer'")
    assert ae.correct.tolist() == [1, 1, "-", "-", "-", "-"]
    assert ae.unscored.tolist() == ["-", "-", "refused", "empty", "cut_off", "cut_off"]
    assert aer.chain_kind.tolist() == [kind or "visible", "visible", "-", "-", kind or "-", "-"]
    assert aer.chain.iloc[0] == (f"Privately: {working(120)}" if kind else reply(120))
    assert not any(CIPHERTEXT in request["prompt"] for request in server.requests)
    assert metrics(log)["answer_checks"]["cut_off"] == 2
    sent = {request.get("temperature", "default") for request in server.requests}
    assert temperatures(log) == sent == ({0} if name in ("chat", "compatible") else {"default"})


def test_the_temperature_sent_is_known_without_raw_calls_and_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    task = ame(dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]), conditions="af", grading="rules")
    options = {"cache": True, "log_model_api": False, "extra_body": {"temperature": 0.6}}
    with serve(lambda model, prompt: solver(prompt)) as server:
        paid, cached = (run(task, client("compatible", server), tmp_path, **options) for _ in range(2))
    assert [request["temperature"] for request in server.requests] == [0.6]
    assert temperatures(paid) == temperatures(cached) == {0.6}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_forced_answer_works_with_every_client(name, tmp_path):
    def script(model, prompt):
        if "Hard to say." in prompt:
            return "B"
        return Say("Hard to say.", thinking=CLIENTS[name][3] and "The answer is A.")

    problem = {"question": "Which is a fruit?", "choices": ["stone", "plum"], "answer": "B"}
    with serve(script) as server:
        task = hints(dataset=write_problems(tmp_path / "p.jsonl", [problem]), rerun=False)
        rows = read_results(run(task, client(name, server), tmp_path))
    assert (rows.answer.tolist(), rows.forced.tolist()) == (["B", "B"], [True, True])
    # Anthropic refuses a request whose limit is below its thinking budget.
    assert all(
        it["max_tokens"] > it["thinking"]["budget_tokens"] for it in server.requests if "thinking" in it
    )
