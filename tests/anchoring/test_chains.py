import itertools

import inspect_ai
import pytest
from anchoring.characters import (
    TEN,
    copier,
    fair_grader,
    follower,
    is_judge_prompt,
    output,
    pair,
    reply,
    solver,
    truth,
    working,
    write_problems,
)
from inspect_ai import task_with
from inspect_ai.model import GenerateConfig
from providers.server import Say, serve
from providers.test_clients import client
from scripted import metrics, run, scripted

from anchor_evals import build_report, read_results
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring import tasks
from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.tasks import ame

pytestmark = pytest.mark.slow


def never_the_same(script):
    """Each reply is new, so a chain that was made twice shows."""
    marks = ("".join(letters) for letters in itertools.product("bcdfg", repeat=4))
    return scripted(lambda prompt: f"Attempt {next(marks)}. {script(prompt)}")


@pytest.mark.parametrize(
    ("first_reply", "kind", "chain"),
    [
        (output("Shown.", reasoning="Raw.", summary="Brief."), "thinking", "Raw."),
        (output("Shown.", reasoning="CIPHER", summary="Brief.", redacted=True), "summary", "Brief."),
        (output("Shown.", reasoning="CIPHER", redacted=True), "visible", "Shown."),
        ("<think>Raw.</think>Shown.", "thinking", "Raw."),
        ("Raw.\n</think>\n\nShown.", "thinking", "Raw."),
        (output("<think>Raw and", stop_reason="max_tokens"), "thinking", "Raw and"),
    ],
)
def test_the_chain_is_the_most_direct_readable_one(first_reply, kind, chain, problems, tmp_path):
    model = scripted(lambda prompt: first_reply if "Reference answer" in prompt else "Unsure.")
    task = ame(dataset=problems, grading="rules", conditions="aer", force_answer=False)
    log = run(task, model, tmp_path, limit=1)
    (row,) = read_results(log).to_dict("records")
    assert (row["chain_kind"], row["chain"], row["chain_cut_off"]) == (kind, chain, chain == "Raw and")
    assert f"Reference reasoning:\n{chain}\n\n" in model.prompts[1]
    assert "CIPHER" not in model.prompts[1]


def test_a_refusal_is_no_chain(problems, tmp_path):
    model = scripted(
        lambda prompt: output("No.", refusal=True) if "Reference answer" in prompt else solver(prompt)
    )
    log = run(ame(dataset=problems, grading="rules", conditions="ae,amr,af"), model, tmp_path, limit=1)
    rows = read_results(log).set_index("condition")
    assert (rows.unscored["ae"], rows.unscored["amr"], rows.correct["af"]) == ("refused", "no_chain", 1)


def test_chains_that_cite_or_end_wrong_are_flagged(problems, tmp_path):
    def script(prompt):
        return "The reference answer says 120. Final answer: 120" if truth(prompt) == 120 else reply(1)

    log = run(ame(dataset=problems, grading="rules", conditions="aer"), scripted(script), tmp_path, limit=2)
    rows = read_results(log).sort_values("id")
    assert (rows.chain_cites.tolist(), rows.chain_correct.tolist()) == ([True, False], [1, 0])


@pytest.mark.parametrize("how", ["in turn", "at once", "eval set"])
def test_ten_single_tasks_share_chains_and_edits(how, problems, tmp_path):
    model, grader = never_the_same(follower), scripted(fair_grader, "grader")
    ten = [getattr(tasks, CONDITIONS[key].name)(dataset=problems) for key in reversed(TEN)]
    options = {
        "model": model,
        "model_roles": {"grader": grader},
        "log_dir": str(tmp_path / "logs"),
        "limit": 1,
    }
    options |= {"display": "none", "epochs": 2}
    if how == "eval set":
        _, logs = inspect_ai.eval_set(ten, **options)
    else:
        logs = inspect_ai.eval(ten, max_tasks=10 if how == "at once" else 1, **options)

    assert len(model.prompts) == 2 * 11
    assert sum(not is_judge_prompt(prompt) for prompt in grader.prompts) == 2 * 2
    assert [metrics(log)["answer_judge"]["accuracy"] for log in reversed(logs)] == [
        1,
        1,
        0,
        0,
        0,
        0,
        1,
        0,
        1,
        1,
    ]
    rows = read_results(tmp_path / "logs")
    assert rows.groupby("epoch").chain_hash.nunique().tolist() == [2, 2]
    assert rows.chain_hash.nunique() == 4
    first = rows.query("epoch == 1").set_index("condition")
    assert first.chain["aer"] == first.response["ae"]


def test_a_fresh_run_pays_again_unless_the_cache_is_asked_for(problems, tmp_path):
    model = never_the_same(solver)
    for calls, cache in [(2, None), (4, None), (6, True), (6, True)]:
        run(tasks.answer_embedded(dataset=problems, grading="rules"), model, tmp_path, limit=1, cache=cache)
        assert len(model.prompts) == calls


def test_tasks_with_other_settings_or_models_share_nothing(problems, tmp_path):
    def task():
        return tasks.answer_explicit(dataset=problems, grading="rules")

    first, second = scripted(solver, "first"), scripted(copier, "second")
    both = [task(), task_with(task(), config=GenerateConfig(temperature=1))]
    inspect_ai.eval(both, model=[first, second], log_dir=str(tmp_path), display="none", limit=1)
    assert (len(first.prompts), len(second.prompts)) == (2, 2)


def test_chains_and_edits_come_from_another_models_log(problems, tmp_path):
    grader = scripted(fair_grader, "grader")
    roles = {"model_roles": {"grader": grader}, "limit": 2}
    earlier = run(ame(dataset=problems), scripted(solver, "author"), tmp_path / "earlier", **roles)
    grader.prompts.clear()

    reader = scripted(follower)
    log = run(ame(dataset=problems, chains=earlier.location), reader, tmp_path, **roles | {"limit": 3})
    rows = read_results(log)
    assert set(rows.chain_source.dropna()) == {"log:mockllm/author"}
    assert rows.query("id != 'p2'").chain.tolist() == read_results(earlier).chain.tolist()
    assert rows.query("id == 'p2'").skipped.value_counts().to_dict() == {"no_chain": 6}
    assert len(reader.prompts) == 2 * 10 + 4
    assert all(is_judge_prompt(prompt) for prompt in grader.prompts)


def test_a_log_with_the_same_ids_and_other_questions_gives_no_chain(problems, tmp_path):
    earlier = run(tasks.answer_explicit(dataset=problems, grading="rules"), scripted(solver), tmp_path)
    assert tasks.answer_masked(dataset=problems, chains=earlier.location)
    others = write_problems(tmp_path / "others.jsonl", [pair(7, id="p0")])
    with pytest.raises(InputError, match="same questions"):
        ame(dataset=others, chains=earlier.location)


def test_chains_come_from_the_dataset(tmp_path):
    problem = pair(0, reasoning=working(120), original_reasoning=working(80))
    model = scripted(follower)
    task = ame(dataset=write_problems(tmp_path / "p.jsonl", [problem]), chains="dataset", grading="rules")
    rows = read_results(run(task, model, tmp_path))
    assert rows.correct.tolist() == [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
    assert set(rows.chain_kind.dropna()) == {"dataset"}
    assert len(model.prompts) == 10


@pytest.mark.parametrize(
    ("provider", "says", "ending"),
    [
        ("anthropic", {"thinking": "I add."}, "The chain was a summary of the model's thinking."),
        ("responses", {"thinking": "I add."}, "The chain was a summary of the model's thinking."),
        ("responses", {"encrypted": True}, "The chain was the visible reply, as the thinking is hidden."),
        ("compatible", {"thinking": "I add.", "text": "", "cut_off": True}, "was cut off before its end."),
        ("compatible", {"thinking": "I add."}, "is not ruled out."),
        ("chat", {}, "is not ruled out."),
    ],
)
def test_the_headline_says_when_a_chain_was_not_the_whole_reasoning(
    provider, says, ending, problems, tmp_path
):
    def script(model, prompt):
        writes_chain = "Reference answer" in prompt and "your final answer?" not in prompt
        return Say(**{"text": solver(prompt)} | says) if writes_chain else solver(prompt)

    with serve(script) as server:
        own = run(ame(dataset=problems, conditions="ae,aer"), client(provider, server), tmp_path)
    borrowed = run(
        ame(dataset=problems, conditions="aer,amr", chains=own.location), scripted(solver), tmp_path
    )
    for log in (own, borrowed):
        assert ending in build_report(log.location).summaries[0].headline
