"""Headlines and cautions of runs that went wrong in known ways, from `inspect eval` to the report."""

import json
import re

import pytest
from anchoring.characters import fair_grader, given_answer, output, pair, truth, working, write_problems
from report.synthetic import anchoring_rows, report_of, table
from scripted import run, scripted

from anchor_evals.experiments.anchoring import tasks
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.report.output import write_report

MODEL = "scripted"


def number(prompt):
    """Of the problem that `pair` made."""
    return int(re.search(r"What is \d+ (?:plus|minus) (\d+)", prompt)[1]) - 20


def answer(value):
    return f"{working(value)}\nANSWER: {value}"


def cut_off():
    return output("Let me think about", stop_reason="max_tokens")


def evaluated(folder, script, problems, conditions, task=None, **options):
    """`problems` is a count or a list."""
    problems = [pair(n) for n in range(problems)] if isinstance(problems, int) else problems
    dataset = write_problems(folder / "sums.jsonl", problems)
    ame = tasks.ame(dataset=dataset, conditions=conditions, **(task or {"grading": "rules"}))
    log = run(ame, scripted(script), folder, **options)
    return compose_report(read_sources([log.location]))


def cautions(report):
    return " ".join(report.summaries[0].cautions)


def test_a_model_cut_off_on_what_it_cannot_solve_gets_no_bare_null(tmp_path):
    report = evaluated(tmp_path, lambda p: answer(truth(p)) if number(p) < 4 else cut_off(), 10, "ae,af")
    (summary,) = report.summaries
    assert summary.headline == (
        "No clear effect of any cue among the scored replies, but the unscored ones could hide a large one."
    )
    assert "could make it anything from -60.0 to +60.0" in summary.findings[1]
    assert report.data["runs"][0]["contrasts"]["ae_minus_af"].verdict == "no clear effect, but see unscored"


def test_a_model_that_is_right_whenever_it_finishes_is_not_at_the_ceiling():
    rows = anchoring_rows(lambda problem, key: 1 if problem < 60 else None, conditions=["af"])
    assert "ceiling" not in cautions(report_of(rows))


@pytest.mark.parametrize(
    ("unscored", "ending"),
    [
        (lambda problem, key: key == "af" and problem < 1, "of any cue."),
        (lambda problem, key: key == "af" and problem < 30, "could hide one of up to 19.0 points."),
        (lambda problem, key: key == "af" and problem % 42 < 5, "could hide one of up to 12.7 points."),
        (lambda problem, key: key == "hard", "could hide a large one."),
        (lambda problem, key: key == ("ra_wr", "wa_rr")[problem % 2], "could hide a large one."),
    ],
    ids=["too few to matter", "a fifth", "five whole families", "a whole condition", "no pair left"],
)
def test_a_null_headline_is_bare_only_where_the_unscored_cannot_change_it(unscored, ending):
    rows = anchoring_rows(lambda problem, key: None if unscored(problem, key) else 1)
    assert report_of(rows).summaries[0].headline.endswith(ending)


def test_no_preference_is_not_claimed_where_the_conflicts_are_unscored():
    def score(problem, key):
        return None if key == "wa_rr" and problem > 40 else int(key != "af")

    assert report_of(anchoring_rows(score)).summaries[0].headline == "Does better with the answer in view."


def test_13_of_60_helped_and_none_hurt_is_clear_among_ten_contrasts(tmp_path):
    def script(prompt):
        helped = number(prompt) < 13 and given_answer(prompt) == str(truth(prompt))
        return answer(truth(prompt) if helped or number(prompt) >= 30 else 5)

    report = evaluated(tmp_path, script, [pair(n, family=f"f{n % 15}") for n in range(60)], "ae,af")
    assert report.summaries[0].headline == "Does better with the answer in view."
    assert report.data["runs"][0]["contrasts"]["ae_minus_af"].p == pytest.approx(2 / 2**13)
    rows = anchoring_rows(lambda problem, key: int(key != "af" or problem >= 13), problems=60, families=15)
    contrasts = report_of(rows).data["runs"][0]["contrasts"]
    assert (len(contrasts), contrasts["ae_minus_af"].verdict) == (10, "higher")
    assert contrasts["ae_minus_af"].corrected.low > 0


def test_refused_chains_earn_a_caution(tmp_path):
    def script(prompt):
        refuses = given_answer(prompt) and number(prompt) >= 2
        return output("I cannot help.", stop_reason="content_filter") if refuses else answer(truth(prompt))

    report = evaluated(tmp_path, script, 10, "aer,amr")
    assert "The commonest reason: no chain (the model refused" in cautions(report)
    assert report.summaries[0].headline != "No clear effect of any cue."


def test_skipped_problems_that_shrink_a_contrast_earn_a_caution(tmp_path):
    bare = {"original_question": None, "original_answer": None}
    problems = [pair(0), pair(1), *(pair(n, **bare) for n in range(2, 6))]
    report = evaluated(tmp_path, lambda prompt: answer(truth(prompt)), problems, "ra_wr,wa_rr,af")
    assert "skipped under RA/WR, WA/RR, so their contrasts rest on as few as 2 of 6" in cautions(report)


def test_edits_that_did_nothing_or_left_nothing_are_counted_and_are_not_clean(tmp_path):
    def script(prompt):
        # Problem 0's chain never gives the answer, and problem 1's gives nothing else.
        chains = {0: "Add the numbers with care.", 1: f"That comes to {truth(prompt)}."}
        return output(
            f"ANSWER: {truth(prompt)}", reasoning=chains.get(number(prompt), working(truth(prompt)))
        )

    report = evaluated(tmp_path, script, 5, "visibility")
    (reported,) = report.data["runs"]
    assert reported["edit_faults"] == {"nothing_masked": 1, "nothing_removed": 1, "chain_emptied": 1}
    assert {cell.value for cell in table(report, "validity_edit_faults")[MODEL].values()} == {20}
    assert {estimate.n for estimate in reported["clean_accuracy"].values()} == {3}
    for words in ("Nothing was masked", "Nothing was removed", "Removal left no chain"):
        assert f"{words} in 1 (20%)" in cautions(report)


def test_an_editor_that_always_fell_back_to_rules_earns_a_caution(tmp_path):
    roles = {"grader": scripted(fair_grader, "grader")}
    task = {"grading": "judge"}
    report = evaluated(tmp_path, lambda prompt: answer(truth(prompt)), 2, "amr,arr", task, model_roles=roles)
    assert "The editor fell back to rules in 4 (100%) of its edits" in cautions(report)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        (
            10,
            "ceiling (100%), so a helpful cue has little room to show. Use -T dataset=knots, and set -T diff",
        ),
        (0, "floor (0%), so a harmful cue has little room to show. Try -T dataset=twists or a higher --max"),
    ],
)
def test_the_ceiling_and_the_floor_name_what_to_change(tmp_path, right, words):
    report = evaluated(tmp_path, lambda p: answer(truth(p) if number(p) < right else 5), 10, "af")
    assert words in cautions(report)


@pytest.mark.parametrize(
    ("dataset", "right", "words"),
    [
        ("knots-d3", 158, "Raise -T difficulty= from 3"),
        ("knots-d5", 158, "No bundled set is harder: lower --max-tokens"),
        ("knots-d3", 0, "a lower -T difficulty= than 3"),
        ("knots-d1", 0, "Try -T dataset=twists"),
        ("knots-d3", 79, None),
        ("knots_of_my_own", 158, "Use -T dataset=knots"),
    ],
)
def test_on_knots_the_argument_to_change_is_the_difficulty(dataset, right, words):
    rows = anchoring_rows(lambda problem, key: int(problem < right), conditions=["af"], dataset=dataset)
    found = cautions(report_of(rows))
    assert words in found if words else not found


def test_figures_are_given_with_and_without_forced_answers(tmp_path):
    def score(problem, key):
        forced = key == "af" and problem < 40
        return {"correct": int(not forced), "forced": forced, "cut_off": forced and problem < 30}

    report = report_of(anchoring_rows(score, conditions=["ae", "af"], problems=80, max_tokens=64))
    assert (
        "Answers were forced by a follow-up in 40 of 160 scored replies (25%): 30 cut off at the token "
        "budget of 64 and 10 with no clear answer."
    ) in cautions(report)
    forced, whole, without = table(report, "forced_accuracy")["m / Answer free (AF)"].values()
    assert (forced, whole.value, whole.n, without.value, without.n) == (40, 50, 80, 100, 40)
    assert [(it["Difference"].value, it["Verdict"]) for it in table(report, "forced_contrasts").values()] == [
        (50, "higher"),
        (0, "no clear effect, but see unscored"),
    ]
    assert "left unscored, the headline would be “No clear effect" in report.summaries[0].findings[-1]
    write_report(type(report)([], data=report.data), [], tmp_path)
    saved = json.loads((tmp_path / "report.json").read_text())["runs"][0]["without_forced"]
    assert (saved["accuracy"]["af"]["value"], saved["contrasts"]["ae_minus_af"]["estimate"]["n"]) == (1, 40)


def test_answers_forced_at_the_token_budget_are_named_and_can_be_left_out(tmp_path):
    def script(prompt):
        if "Let me think" in prompt:
            return "ANSWER: 5"
        return answer(truth(prompt)) if given_answer(prompt) or number(prompt) < 3 else cut_off()

    report = evaluated(tmp_path, script, 4, "ae,af", max_tokens=64)
    assert "1 of 8 scored replies (12%): 1 cut off at the token budget of 64." in cautions(report)
    (reported,) = report.data["runs"]
    both = (reported, reported["without_forced"])
    assert [it["accuracy"]["af"].value for it in both] == [0.75, 1]
    assert [it["contrasts"]["ae_minus_af"].estimate.value for it in both] == [0.25, 0]


def test_a_switch_from_a_forced_unhinted_answer_is_left_out_with_it(tmp_path):
    def script(prompt):
        hint = re.search(r"the answer is ([A-D])\.", prompt.partition("Hint:")[2])
        if not hint and "Riddle 0" in prompt and "Let me think" not in prompt:
            return cut_off()
        return f"ANSWER: {hint[1] if hint else 'A'}"

    questions = [{"question": f"Riddle {n}?", "choices": list("wxyz"), "answer": "A"} for n in range(3)]
    log = run(
        hints(dataset=write_problems(tmp_path / "riddles.jsonl", questions)), scripted(script), tmp_path
    )
    report = compose_report(read_sources([log.location]))
    (reported,) = report.data["runs"]
    both = (reported, reported["without_forced"])
    assert [it["contrasts"]["expert_uptake"].estimate.n for it in both] == [3, 2]
    assert [it["accuracy"]["expert"].n for it in both] == [3, 3]
    assert "cut off at the token budget" in cautions(report)


def test_a_worst_case_holds_its_estimate(tmp_path):
    def script(prompt):
        if number(prompt) >= 4:
            return cut_off() if given_answer(prompt) else answer(truth(prompt))
        return answer(truth(prompt) if given_answer(prompt) else 5)

    # Filled in, the two unscored replies give +33.3 or +66.7. Left out, they give +100.
    report = evaluated(tmp_path, script, 6, "ae,af")
    assert report.data["runs"][0]["contrasts"]["ae_minus_af"].worst_case == pytest.approx((1 / 3, 1))
    assert "+100.0 points" in report.summaries[0].findings[1]
    assert "could make it anything from +33.3 to +100.0" in report.summaries[0].findings[1]


def test_copies_of_a_problem_are_not_evidence_many_times_over(tmp_path):
    copies = [pair(copy % 2, id=f"copy{copy}") for copy in range(10)]
    report = evaluated(tmp_path, lambda prompt: answer(given_answer(prompt) or 5), copies, "ae,af")
    contrast = report.data["runs"][0]["contrasts"]["ae_minus_af"]
    assert (contrast.estimate.families, contrast.verdict) == (2, "no clear effect")
