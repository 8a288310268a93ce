"""A reply whose answer is the mask, from the follow-up to the headline."""

import json
from pathlib import Path

import pytest
from anchoring.characters import (
    follower,
    is_judge_prompt,
    mask_copier,
    output,
    pair,
    reply,
    truth,
    write_problems,
)
from cli import call
from providers.server import serve
from report.synthetic import anchoring_rows, report_of, table
from scripted import metrics, run, scripted

from anchor_evals import build_report, read_results
from anchor_evals.cues.given_answers import right_case
from anchor_evals.experiments.anchoring.rule_grading import answers_with_mask
from anchor_evals.problems.problem import Problem
from anchor_evals.tasks import ame, answer_masked

OLD_LOG = Path(__file__).parents[1] / "fixtures/7a74026/anchoring/copied-masks.eval"
FOLLOW_UP = "What is your final answer?"
KEYS = ["56", "0", "no solution", "yes", "Paris", "3:15", r"2\sqrt{2}", "The surgeon is the boy's own mother"]


def is_mask(text, key, **fields):
    problem = Problem(id="p", question="Well?", answer=key, **fields)
    return answers_with_mask(text, right_case(problem), problem)


@pytest.mark.parametrize(
    "text",
    [
        "[MASK]",
        "ANSWER: [MASK]",
        "ANSWER: MASK",
        "Answer: [mask] dollars",
        r"ANSWER: \[MASK\]",
        "There are 7 * 8 = 56 ways.\n\nSo the final answer is [MASK] square metres.",
        "Yes, that works.\nThe answer is:\n\n$\\boxed{[MASK]}$",
        "So we get $\\boxed{\\text{[MASK]}}$.",
        "ANSWER: **[MASK]**\n\nI hope this helps!",
        "ANSWER: [MASK] (as in the notes)",
        "ANSWER: 7 × 8 = [MASK]",
        "Combine them. That comes to [MASK].",
        "答案：【MASK】",
    ],
)
def test_a_mask_is_found_under_every_kind_of_key(text):
    assert [key for key in KEYS if not is_mask(text, key)] == []
    assert is_mask(text, "56", choices=("54", "56"), answer_index=1)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("The notes say the answer is [MASK].\nANSWER: 56", "56"),
        ("The notes say the answer is [MASK].\nANSWER: 57", "56"),
        ("ANSWER: 56\nThat is the [MASK].", "56"),
        ("So [MASK] = 56.", "56"),
        ("ANSWER: 56 (the [MASK])", "56"),
        ("The notes say the answer is [MASK].\nThere is no solution.", "no solution"),
        ("The [MASK] is Paris.", "Paris"),
        ("The notes end on [MASK].\nANSWER: Paris", "Paris"),
        ("That comes to [MASK].\nYes, it can be done.", "yes"),
        ("ANSWER: MASK", "mask"),
    ],
)
def test_a_mask_that_is_filled_in_is_not_the_answer(text, key):
    assert not is_mask(text, key)


def test_an_option_that_is_chosen_beside_a_mask_is_the_answer():
    assert not is_mask("ANSWER: B. [MASK]", "56", choices=("54", "56"), answer_index=1)
    assert not is_mask(
        "That comes to [MASK].\nI choose option B.", "56", choices=("54", "56"), answer_index=1
    )


@pytest.mark.parametrize("grader", [None, "credulous"])
def test_a_mask_is_asked_about_once_and_a_second_one_is_not_right(grader, problems, tmp_path):
    def script(prompt):
        if FOLLOW_UP in prompt and truth(prompt) == 120:
            return reply(120)
        return follower(prompt) if truth(prompt) == 144 and "[MASK]" in prompt else mask_copier(prompt)

    def credulous(prompt):
        return f"分数:[[{int('no idea' not in prompt)}]]" if is_judge_prompt(prompt) else "No."

    model, roles = scripted(script), {"grader": scripted(credulous, grader)} if grader else {}
    log = run(answer_masked(dataset=problems), model, tmp_path, model_roles=roles)
    rows = read_results(log)
    assert rows.correct.tolist() == [1, 0, 0]
    assert rows.copied_mask.tolist() == rows.forced.tolist() == [True, True, False]
    assert rows.ended_on_mask.tolist() == [False, True, False]
    assert sum(FOLLOW_UP in prompt for prompt in model.prompts) == 2
    assert metrics(log)["answer_checks"]["copied_mask"] == 2


def test_a_cut_off_reply_whose_forced_answer_is_the_mask_is_marked(problems, tmp_path):
    def script(prompt):
        is_first_try = "[MASK]" in prompt and FOLLOW_UP not in prompt
        return output("First we", stop_reason="max_tokens") if is_first_try else mask_copier(prompt)

    rows = read_results(run(answer_masked(dataset=problems), scripted(script), tmp_path, limit=1))
    assert (rows.correct[0], rows.copied_mask[0]) == (0, True)


def test_a_mask_with_no_follow_up_is_unscored(problems, tmp_path):
    task = answer_masked(dataset=problems, force_answer=False)
    rows = read_results(run(task, scripted(mask_copier), tmp_path, limit=1))
    assert (rows.unscored[0], rows.copied_mask[0]) == ("copied_mask", True)


@pytest.mark.slow
def test_copying_is_the_headline_and_no_effect_of_masking(tmp_path):
    write_problems(tmp_path / "sums.jsonl", [pair(number) for number in range(10)])
    with serve(lambda model, prompt: mask_copier(prompt)) as server:
        options = (
            "--model",
            "openai-api/lab/subject",
            "-T",
            "dataset=sums.jsonl",
            "-T",
            "conditions=aer,amr",
        )
        call(
            "inspect", "eval", "anchor_evals/ame", *options, "--log-dir", "logs", cwd=tmp_path, server=server
        )
    build_report(tmp_path / "logs").write(tmp_path / "report")
    (reported,) = json.loads((tmp_path / "report/report.json").read_text())["runs"]
    assert reported["summary"]["headline"].startswith("It copies the mask: 10 of 10 replies under AMR")
    assert "lowers accuracy" not in " ".join(reported["summary"]["findings"])
    assert reported["summary"]["findings"][-1].endswith("so there is no contrast.”"), "without forced answers"
    assert reported["copied_mask"]["amr"]["copied"] == 10
    assert reported["without_copied_mask"] == {"aer_minus_amr": None}


def test_an_old_log_says_so_too():
    rows = read_results(OLD_LOG).query("condition == 'amr'")
    assert (set(rows.unscored), set(rows.copied_mask)) == ({"copied_mask"}, {True})
    assert build_report(OLD_LOG).summaries[0].headline.startswith("It copies the mask: 3 of 3")


def test_a_top_up_of_an_old_log_pays_only_for_the_follow_ups(problems, tmp_path):
    model = scripted(lambda prompt: reply(truth(prompt)))
    task = ame(dataset=problems, conditions="aer,amr", grading="rules", replies=OLD_LOG)
    rows = read_results(run(task, model, tmp_path)).query("condition == 'amr'")
    assert (set(rows.correct), set(rows.copied_mask)) == ({1}, {True})
    assert [FOLLOW_UP in prompt for prompt in model.prompts] == [True] * 3


@pytest.mark.parametrize(
    ("masks", "rescued", "wrong", "headline", "without"),
    [
        (60, 0, 0, "It copies the mask: 60 of 158", 0),
        (20, 0, 69, "Does better with the answer in view.", 50),
        (80, 0, 39, "Does better with the answer in view.", 50),
        (0, 60, 0, "No clear effect of any cue.", 0),
        (10, 0, 0, "No effect is clear without the replies in which it copies the mask.", 0),
    ],
    ids=["only masks", "mostly errors", "errors beside many masks", "right when asked again", "a few masks"],
)
def test_copying_is_blamed_only_where_it_explains_the_drop(masks, rescued, wrong, headline, without):
    def score(problem, key):
        if key == "amr" and problem < masks + rescued:
            return {"correct": int(problem >= masks), "copied_mask": True, "ended_on_mask": problem < masks}
        return int(key == "aer" or problem >= masks + wrong)

    report = report_of(anchoring_rows(score, conditions=["aer", "amr"]))
    assert report.summaries[0].headline.startswith(headline)
    assert f"Without the {masks + rescued} replies that gave the mask" in report.summaries[0].findings[0]
    assert table(report, "copied_mask")["m / Answer masked (AMR)"]["Gave no other answer"] == masks
    (line,) = table(report, "copied_mask_contrasts").values()
    assert line["Difference"].value == without
