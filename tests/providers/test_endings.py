"""A reply that the model did not end is never scored, whatever the route calls its ending."""

import pytest
from anchoring.characters import pair, reply, truth, write_problems
from inspect_ai import task_with
from inspect_ai.model import get_model
from inspect_ai.solver import generate
from providers.server import Say, serve
from scripted import metrics, run

from anchor_evals import read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import answer_free

FINISHED, TOKEN_LIMIT, BROKEN_OFF = (False, False), (True, False), (True, True)
CHAT_ENDINGS = [
    ({}, FINISHED),
    ({"finish_reason": "eos_token"}, FINISHED),
    ({"cut_off": True}, TOKEN_LIMIT),
    ({"finish_reason": "abort"}, BROKEN_OFF),
    ({"finish_reason": "error"}, BROKEN_OFF),
    ({"finish_reason": "insufficient_system_resource"}, BROKEN_OFF),
    ({"finish_reason": None}, BROKEN_OFF),
]
RESPONSES_ENDINGS = [
    ({}, FINISHED),
    ({"cut_off": True}, TOKEN_LIMIT),
    ({"finish_reason": "cancelled"}, BROKEN_OFF),
    ({"finish_reason": "incomplete"}, BROKEN_OFF),
]
CONVERSATION_ENDINGS = [({}, FINISHED), ({"cut_off": True}, TOKEN_LIMIT)]


def never_wrong(endings):
    """Problem N gets ending N. Only an unfinished reply stops on a wrong number."""

    def script(model, prompt):
        how, ending = endings[(truth(prompt) - 120) // 12]
        return Say(reply(truth(prompt)) if ending == FINISHED else "So the answer is 1", **how)

    return script


def task_for(endings, tmp_path):
    problems = [pair(number) for number in range(len(endings))]
    return answer_free(dataset=write_problems(tmp_path / "p.jsonl", problems), grading="rules")


def outcomes(log):
    rows = read_results(log).sort_values("id")
    return rows.unscored.astype(object).fillna(rows.correct.astype(object)).tolist()


@pytest.mark.parametrize(
    ("name", "path", "arguments", "endings"),
    [
        ("openai-api/lab/llama", "/v1", {}, CHAT_ENDINGS),
        ("vllm/llama", "/v1", {}, CHAT_ENDINGS),
        ("openai/llama", "/v1", {"responses_api": False}, CHAT_ENDINGS),
        ("openai-api/lab/llama", "/v1", {"responses_api": True}, RESPONSES_ENDINGS),
        ("mistral/mistral-small-latest", "", {}, CONVERSATION_ENDINGS),
    ],
)
def test_a_model_that_is_never_wrong_is_never_scored_wrong(name, path, arguments, endings, tmp_path):
    if name.startswith("mistral/"):
        pytest.importorskip("mistralai")
    with serve(never_wrong(endings)) as server:
        model = get_model(name, base_url=server.url + path, api_key="dummy", memoize=False, **arguments)
        log = run(task_for(endings, tmp_path), model, tmp_path, max_tokens=64, log_model_api=False)

    expected = {FINISHED: 1, TOKEN_LIMIT: "cut_off", BROKEN_OFF: "broken_off"}
    assert outcomes(log) == [expected[ending] for _, ending in endings]
    for sample, (_, ending) in zip(log.samples, endings, strict=True):
        replies = recorded_replies(sample.store).values()
        assert {(it.cut_off, it.broken_off, it.temperature) for it in replies} == {(*ending, 0)}


def test_endings_are_also_read_after_inspects_own_solver(tmp_path):
    with serve(never_wrong(CHAT_ENDINGS)) as server:
        model = get_model("openai-api/lab/llama", base_url=f"{server.url}/v1", api_key="dummy", memoize=False)
        log = run(task_with(task_for(CHAT_ENDINGS, tmp_path), solver=generate()), model, tmp_path)
    checks = metrics(log)["answer_checks"]
    assert (checks["scored"], checks["cut_off"]) == (2, 5)
