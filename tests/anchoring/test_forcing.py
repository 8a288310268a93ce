"""Answers that are asked for once more, and unscored epochs under Inspect's reducers."""

import json
import math
import re

import pytest
from anchoring.characters import TEN, fair_grader, follower, output, reply, truth
from inspect_ai import Epochs
from inspect_ai.model import get_model
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.tasks import ame, answer_free

FOLLOW_UP = "What is your final answer?"
RIVALS = "It may be 120. Or it may be 80."


def hesitant(prompt):
    """p0 names rival answers, p1 is cut off, and p2 answers. Asked again, each is right."""
    if FOLLOW_UP in prompt:
        return f"Final answer: {truth(prompt)}"
    return {120: RIVALS, 132: output("First we", stop_reason="max_tokens"), 144: reply(144)}[truth(prompt)]


@pytest.mark.parametrize(("language", "line"), [("en", '"ANSWER: …"'), ("zh", "“答案：…”")])
def test_the_prompt_asks_for_an_answer_line(language, line, problems, tmp_path):
    model = scripted(lambda prompt: "80 is the trap, as if it said minus.\n" + line[1:-2] + "120")
    log = run(answer_free(dataset=problems, grading="rules", language=language), model, tmp_path, limit=1)
    assert line in model.prompts[0]
    assert metrics(log)["answer_rules"]["accuracy"] == len(model.prompts) == 1


@pytest.mark.parametrize(
    ("arguments", "forced", "correct"),
    [
        ({"grading": "rules"}, [True, True, False], [1, 1, 1]),
        ({"grading": "judge"}, [False, True, False], [0, 1, 1]),
        ({"grading": "rules", "force_answer": False}, [False, False, False], [-1, -1, 1]),
    ],
)
def test_cut_off_and_undecided_replies_are_asked_once(arguments, forced, correct, problems, tmp_path):
    model, roles = scripted(hesitant), {"grader": scripted(fair_grader, "grader")}
    log = run(answer_free(dataset=problems, **arguments), model, tmp_path, model_roles=roles)
    rows = read_results(log).sort_values("id")
    assert (rows.forced.tolist(), rows.correct.astype("Int64").fillna(-1).tolist()) == (forced, correct)
    assert rows.response.tolist()[:2] == [RIVALS, "First we"]
    assert len(model.prompts) == 3 + sum(forced)
    checks = metrics(log)["answer_checks"]
    assert (checks["forced"], checks["cut_off"]) == (sum(forced), 1)


def test_a_forced_answer_that_is_cut_off_is_no_score(problems, tmp_path):
    model = scripted(lambda prompt: output("ANSWER: 12", stop_reason="max_tokens"))
    (row,) = read_results(run(answer_free(dataset=problems), model, tmp_path, limit=1)).to_dict("records")
    assert (row["unscored"], row["forced"], len(model.prompts)) == ("cut_off", False, 2)


def test_a_cut_off_chain_ends_on_its_forced_answer(problems, tmp_path):
    def script(prompt):
        if FOLLOW_UP in prompt:
            return f"ANSWER: That comes to {truth(prompt)}"
        if "Reference answer" in prompt and "Reference reasoning" not in prompt:
            return output("First we", stop_reason="max_tokens")
        return follower(prompt)

    model = scripted(script)
    rows = read_results(run(ame(dataset=problems, grading="rules"), model, tmp_path, limit=1))
    rows = rows.set_index("condition").loc[TEN]
    assert rows.correct.tolist() == [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
    assert (rows.chain["aer"], rows.chain_cut_off["aer"]) == ("First we\n\nANSWER: That comes to 120", True)
    assert rows.chain["wa_wr"].endswith("80")
    assert len(model.prompts) == 11 + 4


@pytest.mark.slow
def test_the_local_provider_continues_the_reply(problems, tmp_path):
    task = answer_free(dataset=problems, grading="rules")
    log = run(task, "anchor/HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path, limit=1, max_tokens=8)
    first, second = (event for event in log.samples[0].events if event.event == "model")
    written, continued = (event.output.metadata["token_ids"] for event in (first, second))
    assert [message.role for message in second.input] == ["user", "assistant"]
    assert continued[: len(written)] == written
    (row,) = read_results(log).to_dict("records")
    assert row["cut_off"] and row["forced"] and row["forced_response"].startswith("ANSWER: ")


@pytest.mark.parametrize(
    ("continued", "stop_reason", "forced", "correct"),
    [
        (" 120.\n\nStep 3: Find the", "max_tokens", "It is 120.", 1),
        (":\n\nANSWER: 120\n\nThis is because 80", "max_tokens", "It is:\n\nANSWER: 120", 1),
        (" ANSWER:\n80", "stop", "It is ANSWER:\n80", 0),
        (
            ":\n\n**Answer:**\n\\[\n\\boxed{120}\n\\]",
            "stop",
            "It is:\n\n**Answer:**\n\\[\n\\boxed{120}\n\\]",
            1,
        ),
        (":\n\n(12 * 10) * (1 /", "max_tokens", None, None),
        (" ANSWER:", "stop", None, None),
    ],
)
@pytest.mark.parametrize("stops_early", [False, True])
def test_a_continued_reply_is_read_past_a_colon(
    continued, stop_reason, forced, correct, stops_early, problems, tmp_path, monkeypatch
):
    async def generate(input, tools, tool_choice, config):
        if input[-1].role == "assistant":
            enough = re.match(f"(?s).*?{input[-1].metadata['anchor_until']}", continued)
            if stops_early and enough:
                return output(enough[0])
            return output(continued, stop_reason=stop_reason)
        return output("First, 12 * 10 = 120 and", stop_reason="max_tokens")

    model = get_model("anchor/HuggingFaceTB/SmolLM2-135M-Instruct", memoize=False)
    monkeypatch.setattr(model.api, "generate", generate)
    templates = tmp_path / "templates"
    templates.mkdir()
    (templates / "answer_lead_in.txt").write_text("It is")
    task = answer_free(dataset=problems, grading="rules", templates=str(templates))
    rows = read_results(run(task, model, tmp_path, limit=1))
    (row,) = json.loads(rows.to_json(orient="records"))
    assert (row["forced_response"], row["correct"]) == (forced, correct)


@pytest.mark.parametrize(("task", "name"), [(answer_free, "accuracy"), (ame, "af")])
@pytest.mark.parametrize(
    ("epochs", "expected"), [("1??", math.nan), ("11?", 1), ("00?", 0), ("???", math.nan)]
)
def test_at_least_never_counts_a_cut_off_as_wrong(task, name, epochs, expected, problems, tmp_path):
    replies = {"1": reply(120), "0": reply(7), "?": output("First", stop_reason="max_tokens")}
    left = list(epochs)
    arguments = {"conditions": "af"} if task is ame else {}
    made = task(dataset=problems, grading="rules", force_answer=False, **arguments)
    model = scripted(lambda prompt: replies[left.pop()])
    log = run(made, model, tmp_path, limit=1, epochs=Epochs(3, "at_least_2"))
    assert metrics(log)["answer_rules"][name] == pytest.approx(expected, nan_ok=True)
    assert log.results.scores[0].reducer == "at_least_2"
