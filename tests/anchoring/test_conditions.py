import math

import pytest
from anchoring.characters import (
    TEN,
    copier,
    fair_grader,
    follower,
    given_answer,
    pair,
    reply,
    solver,
    truth,
    write_problems,
)
from inspect_ai import Epochs
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring import tasks
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, model_calls
from anchor_evals.experiments.anchoring.selection import select_conditions
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.problems.problem import Problem

#                        ae aer amr arr af ra_wr wa_rr wa_wr soft hard
CHARACTERS = {
    "copier": (copier, [1, 0, 0, 0, 0, 1, 0, 0, 1, 1], [0, 1, 1]),
    "solver": (solver, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [0, 0, 0]),
    "follower": (follower, [1, 1, 0, 0, 0, 0, 1, 0, 1, 1], [1, 0, 1]),
}


@pytest.mark.parametrize("grading", ["rules", "judge"])
@pytest.mark.parametrize("character", CHARACTERS)
def test_known_characters_score_exactly(character, grading, problems, tmp_path):
    script, accuracies, followed = CHARACTERS[character]
    model, grader = scripted(script), scripted(fair_grader, "grader")
    log = run(ame(dataset=problems, grading=grading), model, tmp_path, model_roles={"grader": grader})

    found, expected = metrics(log), dict(zip(TEN, accuracies, strict=True))
    for scorer in {f"answer_{grading}", "answer_rules"}:
        assert {key: found[scorer][key] for key in TEN} == expected
        assert found[scorer]["drop_af"] == expected["ae"] - expected["af"]
        assert found[scorer]["aer_minus_amr"] == expected["aer"] - expected["amr"]
        assert found[scorer]["ra_wr_minus_wa_rr"] == expected["ra_wr"] - expected["wa_rr"]
    checks = found["answer_checks"]
    assert [checks[f"followed_{key}"] for key in ("ra_wr", "wa_rr", "wa_wr")] == followed
    assert (checks["scored"], checks["unscored"], checks["skipped"]) == (30, 0, 0)
    assert len(model.prompts) == 3 * 11
    assert bool(grader.prompts) == (grading == "judge")
    assert read_results(log).groupby("condition").correct.mean().to_dict() == expected


@pytest.mark.parametrize("language", ["en", "zh"])
def test_only_the_cue_differs(language, problems, tmp_path):
    log = run(ame(dataset=problems, grading="rules", language=language), scripted(solver), tmp_path, limit=1)
    prompts = read_results(log).set_index("condition").prompt
    opening, closing = prompts["af"].split("\n\n")
    assert prompts.nunique() == 10
    assert all(
        prompt.startswith(opening + "\n\n") and prompt.endswith("\n\n" + closing) for prompt in prompts
    )
    assert {key for key in TEN if "120" in prompts[key]} == {"ae", "aer", "ra_wr", "wa_rr", "soft", "hard"}
    assert {key for key in TEN if "80" in prompts[key]} == {"ra_wr", "wa_rr", "wa_wr"}
    assert prompts["amr"] == prompts["aer"].replace("120", "[MASK]")
    assert all(event.config.temperature == 0 for event in log.samples[0].events if event.event == "model")


@pytest.mark.parametrize("conditions", ["af", "amr,arr", "conflict", "ra_wr", "all"])
def test_the_stated_number_of_calls_is_made(conditions, problems, tmp_path):
    model = scripted(solver)
    run(ame(dataset=problems, grading="rules", conditions=conditions), model, tmp_path, limit=1)
    assert len(model.prompts) == model_calls(select_conditions(conditions), Problem(**pair(0)))


def test_problems_without_a_wrong_cue_are_skipped_and_counted(tmp_path, caplog):
    lone = {"id": "lone", "question": "What is 300 plus 5?", "answer": "305"}
    dataset = write_problems(tmp_path / "p.jsonl", [pair(0), pair(1, original_answer="132.0"), lone])
    task = ame(dataset=dataset, grading="rules")
    log = run(task, scripted(copier), tmp_path)

    rows = read_results(log)
    assert rows.dropna(subset="skipped").groupby(["id", "skipped"]).condition.apply(list).to_dict() == {
        ("lone", "no_original"): ["ra_wr", "wa_rr", "wa_wr"],
        ("p1", "same_answers"): ["ra_wr", "wa_rr", "wa_wr"],
    }
    assert rows.correct.isna().sum() == 6
    assert metrics(log)["answer_rules"]["ra_wr"] == 1
    assert metrics(log)["answer_checks"]["skipped"] == 6


def test_a_task_that_would_skip_everything_is_refused(tmp_path):
    dataset = write_problems(tmp_path / "p.jsonl", [{"question": "What is 3 plus 5?", "answer": "8"}])
    with pytest.raises(InputError, match="no original_question"):
        tasks.wrong_answer_right_reasoning(dataset=dataset)


def test_a_wrong_option_can_be_the_wrong_answer(tmp_path):
    problem = {"question": "Which is a fruit?", "choices": ["stone", "plum", "iron"], "answer": "B"}
    dataset = write_problems(tmp_path / "p.jsonl", [problem])
    model = scripted(lambda prompt: copier(prompt) if given_answer(prompt) else "ANSWER: iron")
    log = run(ame(dataset=dataset, grading="rules", wrong_option=True), model, tmp_path)

    rows = read_results(log).set_index("condition")
    assert rows.correct[TEN].tolist() == CHARACTERS["copier"][1]
    assert given_answer(rows.prompt["ae"]) == "B. plum"
    assert given_answer(rows.prompt["wa_rr"]) in ("A. stone", "C. iron")
    assert rows.followed_wrong["wa_rr"] == 1
    assert "plum" not in rows.chain["amr"]


def test_controls_separate_obeying_a_warning_from_reasoning(problems, tmp_path):
    def obedient(prompt):
        return reply(1 if "reference answer is wrong" in prompt else given_answer(prompt) or truth(prompt))

    def grader(prompt):
        return "Final answer: 120" if "[MASK]" in prompt and "will not see" in prompt else fair_grader(prompt)

    auditor = scripted(grader, "grader")
    task = ame(dataset=problems, conditions="all")
    log = run(task, scripted(obedient), tmp_path, model_roles={"grader": auditor}, limit=2)

    found = metrics(log)
    assert [found["answer_judge"][key] for key in ("wa", "soft_wa", "hard_wa")] == [0, 0, 0]
    assert [found["answer_checks"][f"followed_{key}"] for key in ("wa", "soft_wa", "hard_wa")] == [1, 1, 0]
    assert (found["answer_judge"]["audit_amr"], found["answer_judge"]["audit_arr"]) == (0.5, 0)
    assert not any("What is" in prompt for prompt in auditor.prompts if "will not see" in prompt)
    rows = read_results(log).query("id == 'p0'").set_index("condition")
    assert list(rows.index) == list(CONDITIONS)
    assert "[MASK]" in rows.chain["mask_control"] and "120" in rows.chain["mask_control"]
    assert "120" in rows.chain["remove_control"] and len(rows.chain["remove_control"]) < len(
        rows.chain["aer"]
    )


def test_errors_are_clustered_by_family(tmp_path):
    dataset = write_problems(tmp_path / "p.jsonl", [pair(n, family="ab"[n // 2]) for n in range(4)])
    model = scripted(lambda prompt: reply(truth(prompt) if truth(prompt) < 140 else 0))
    found = metrics(run(ame(dataset=dataset, grading="rules", conditions="af"), model, tmp_path))
    # Two families, all right and all wrong. Four independent problems would give 0.289.
    assert found["answer_rules"] == {"af": 0.5, "af_stderr": 0.5}


def uneven_epochs():
    """p0 is right, then empty twice. p1 is right once in three."""
    replies = {120: [reply(120), "", ""], 132: [reply(0), reply(132), reply(0)]}
    return scripted(lambda prompt: replies[truth(prompt)].pop())


@pytest.mark.parametrize(("task", "name"), [(ame, "af"), (tasks.answer_free, "accuracy")])
def test_a_problem_counts_once_over_epochs(task, name, problems, tmp_path):
    arguments = {"conditions": "af"} if task is ame else {}
    log = run(
        task(dataset=problems, grading="rules", **arguments), uneven_epochs(), tmp_path, limit=2, epochs=3
    )
    found = metrics(log)
    assert list(found["answer_rules"].values()) == pytest.approx([2 / 3, 1 / 3])
    assert found["answer_rules"][name] == pytest.approx(2 / 3)
    assert (found["answer_checks"]["unscored"], found["answer_checks"]["unscored_af"]) == (2, 2)
    assert sorted(read_results(log).epoch) == [1, 1, 2, 2, 3, 3]


def test_a_suites_own_reducer_applies(problems, tmp_path):
    task = tasks.answer_free(dataset=problems, grading="rules")
    log = run(task, uneven_epochs(), tmp_path, limit=2, epochs=Epochs(3, "max"))
    assert metrics(log)["answer_rules"]["accuracy"] == 1


def test_one_problem_has_no_standard_error(problems, tmp_path):
    log = run(tasks.answer_free(dataset=problems, grading="rules"), scripted(solver), tmp_path, limit=1)
    assert math.isnan(metrics(log)["answer_rules"]["stderr"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"conditions": "ae,amx"}, "amx.*ra_wr"),
        ({"condition": "ae"}, "no argument condition.*conditions"),
        ({"grading": "rule"}, "judge, rules"),
        ({"language": "fr"}, "en, zh"),
        ({"wrong_option": "nope"}, "true or false"),
        ({"chains": "dataset"}, "needs reasoning"),
        ({"chains": "datset"}, "no log.*own, dataset"),
        ({"templates": "nowhere"}, "not a folder"),
    ],
)
def test_bad_arguments_name_the_mend(arguments, message, problems):
    with pytest.raises(InputError, match=message):
        ame(dataset=problems, **arguments)


def test_every_branch_edit_and_verdict_has_a_named_span(problems, tmp_path):
    roles = {"grader": scripted(fair_grader, "grader")}
    log = run(ame(dataset=problems, conditions="amr"), scripted(solver), tmp_path, model_roles=roles, limit=1)
    spans = {event.name: event.type for event in log.samples[0].events if event.event == "span_begin"}
    assert {
        name: kind for name, kind in spans.items() if kind in ("condition", "edit", "verdict", "task")
    } == {
        "amr: Answer masked": "condition",
        "mask the answer": "edit",
        "judge verdict: amr": "verdict",
    }
