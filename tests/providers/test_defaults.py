"""With default settings, a thinking model finishes, and only its own work is scored."""

import pytest
from anchoring.characters import pair, write_problems
from inspect_ai.model import GenerateConfig
from providers.server import Fail, Say, serve
from providers.test_reasoning_seen import ANSWER, log_of, served
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.core.token_limits import local_token_limit
from anchor_evals.tasks import answer_free

FOLLOW_UP = "What is your final answer?"
THINKING = "I multiply 12 by 10."


@pytest.fixture
def task(tmp_path):
    return answer_free(dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]), grading="rules")


def only_row(log):
    (row,) = read_results(log).astype(object).to_dict("records")
    return row


def needing(tokens, server, text, room=None):
    """The script of a model that thinks for this long, on a service that has this much `room`."""

    def script(model, prompt):
        limit = server.requests[-1].get("max_tokens")
        if room and limit > room:
            return Fail(400, f"`max_tokens` must be at most {room}.")
        return Say(thinking=THINKING, cut_off=True) if limit and limit < tokens else Say(text, THINKING)

    return script


@pytest.mark.parametrize("name", ["openai-api/lab/r1", "together/lab/r1"])
def test_a_long_chain_is_not_cut_off(name, task, tmp_path):
    with serve(None) as server:
        server.script = needing(20_000, server, ANSWER)
        row = only_row(run(task, served(name, server), tmp_path))
    assert (row["correct"], row["cut_off"], len(server.requests)) == (1, False, 1)


def test_nor_is_a_graders(tmp_path):
    task = answer_free(dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]))
    with serve(None) as server:
        server.script = needing(3200, server, "Score: [[1]]")
        roles = {"grader": served("together/lab/r1", server)}
        assert only_row(run(task, scripted(lambda prompt: ANSWER), tmp_path, model_roles=roles))["correct"]


def test_our_limit_comes_down_to_what_the_service_takes_and_the_users_never_does(task, tmp_path):
    with serve(None) as server:
        server.script = needing(3200, server, ANSWER, room=10_000)
        assert only_row(run(task, served("together/lab/r1", server), tmp_path))["correct"] == 1
        with pytest.raises(AssertionError, match="must be at most 10000"):
            run(task, served("together/lab/r1", server), tmp_path, max_tokens=32_768)
    assert [request["max_tokens"] for request in server.requests] == [32_768, 16_384, 8192, 32_768]


def test_a_raw_route_gets_room_and_keeps_special_tokens(task, tmp_path):
    with serve(lambda model, prompt: ANSWER) as server:
        assert only_row(run(task, served("vllm-completions/lab/gemma", server), tmp_path))["correct"] == 1
    (request,) = server.requests
    assert (request["max_tokens"], request["skip_special_tokens"]) == (32_768, False)


def test_a_local_model_that_loops_is_stopped_inside_its_context():
    assert [local_token_limit(context) for context in (8192, 16_384, 65_536)] == [2048, 8192, 16_384]


@pytest.mark.parametrize("name", ["openai/gpt-5", "anthropic/claude-sonnet-4-5"])
@pytest.mark.parametrize(
    "say",
    [
        Say(thinking="I began to multiply.", cut_off=True),
        Say("So we have", thinking="I multiplied.", cut_off=True),
        Say("So we have", encrypted=True, cut_off=True),
    ],
)
def test_no_answer_is_forced_from_a_chain_that_cannot_be_sent_back(name, say, task, tmp_path):
    with serve(lambda model, prompt: ANSWER if FOLLOW_UP in prompt else say) as server:
        row = only_row(run(task, served(name, server), tmp_path))
    assert (row["unscored"], row["forced"]) == ("cut_off", False)
    assert not any(FOLLOW_UP in request["prompt"] for request in server.requests)


@pytest.mark.parametrize("text", ["", "So we have"])
def test_raw_thinking_is_sent_back_whole(text, task, tmp_path):
    def script(model, prompt):
        return ANSWER if THINKING in prompt else Say(text, THINKING, cut_off=True)

    with serve(script) as server:
        row = only_row(run(task, served("openai-api/lab/r1", server), tmp_path))
    assert (row["correct"], row["forced"]) == (1, True)


def test_a_refusals_reason_is_kept(tmp_path):
    say = Say(refused=True, refusal_reason="It asks about toxins.")
    row = only_row(log_of("anthropic/claude-sonnet-4-5", say, tmp_path))
    assert (row["unscored"], row["refusal"]) == ("refused", "bio: It asks about toxins.")


@pytest.mark.parametrize(
    ("name", "arguments", "other"),
    [
        ("anthropic/claude-sonnet-4-5", {}, "claude-haiku-4-5"),
        ("openrouter/lab/student", {"models": ["lab/tutor"]}, "lab/tutor"),
    ],
)
def test_a_fallback_models_reply_is_not_scored(name, arguments, other, task, tmp_path):
    with serve(lambda model, prompt: Say(ANSWER, model=other)) as server:
        row = only_row(run(task, served(name, server, **arguments), tmp_path))
    assert (row["unscored"], row["answered_by"], row["response"]) == ("other_model", other, "")


def test_claude_is_given_room_beyond_its_thinking_budget(task, tmp_path):
    with serve(
        lambda model, prompt: ANSWER if FOLLOW_UP in prompt else "It may be 120. Or it may be 80."
    ) as server:
        model = served("anthropic/claude-sonnet-4-5", server, config=GenerateConfig(reasoning_tokens=8000))
        assert only_row(run(task, model, tmp_path))["forced"]
    assert all(request["max_tokens"] > request["thinking"]["budget_tokens"] for request in server.requests)


@pytest.mark.parametrize(
    ("name", "thinking", "used"),
    [
        ("deepseek/deepseek-reasoner", THINKING, "default"),
        ("deepseek/deepseek-chat", None, "0.0"),
        ("anthropic/claude-sonnet-4-5", None, "default"),
        ("openai-api/lab/deepseek-r1", THINKING, "0.0"),
    ],
)
def test_no_row_names_a_temperature_that_was_not_used(name, thinking, used, tmp_path):
    row = only_row(log_of(name, Say(ANSWER, thinking), tmp_path))
    assert (row["temperature_sent"], row["sampling"]) == (
        used if used == "default" else 0,
        f"temperature={used}",
    )
