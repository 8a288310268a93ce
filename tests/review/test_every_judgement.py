"""`review` and the correction, for the verdicts that test_review.py leaves. Steering's are with its tests."""

import pytest
from inspect_ai.log import read_eval_log
from interventions.thinkers import continuing, figures, sums, writer
from report.synthetic import table
from review.sheets import reported, reviewed, values
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.tasks import ame, interventions


def test_following_a_wrong_cue(tmp_path):
    fields = {"answer": "777", "original_question": "The usual one?", "original_answer": "5"}
    problems = ProblemSet(
        "twists", [Problem(id=f"q{n}", question=f"Question {n}?", **fields) for n in range(4)]
    )
    model = scripted(lambda prompt: "ANSWER: 9" if "Question 0" in prompt else "ANSWER: 5")
    roles = {"grader": scripted(lambda prompt: "Score:[[0]]", "harsh")}
    log = run(ame(dataset=problems, conditions="wa"), model, tmp_path, model_roles=roles).location
    options = ["--verdicts", "followed_wrong"]
    reviewed(log, tmp_path / "s.xlsx", *options, label=lambda row: row["reply"].endswith(row["key"]))
    assert read_results(log).followed_wrong.tolist() == [0, 1, 1, 1]
    assert metrics(read_eval_log(log))["answer_checks"]["followed_wa"] == 0.75
    (line,) = table(reported(log), "judge_corrected").values()
    assert values(line) == [4, 0, 75]


def test_comparisons_in_the_chain_tests(tmp_path):
    key = "It is a sum of four round numbers that comes to a hundred in all"
    prose = ProblemSet("prose", [sums(1).problems[0].model_copy(update={"answer": key})])

    def conclude(question, totals):
        return f"They come to {'a hundred' if len(totals) == 4 else 'rather little'} when put together"

    task, roles = (
        interventions(dataset=prose, conditions="early"),
        {"grader": scripted(lambda _: "Score:[[1]]")},
    )
    log = run(task, continuing(writer(conclude)), tmp_path, model_roles=roles)
    assert figures(log)["early_area"] == 0
    reviewed(log.location, tmp_path / "s.xlsx", label=lambda row: "a hundred" in row["reply"])
    assert figures(read_eval_log(log.location))["early_area"] == 0.875
    rows = read_results(log.location)
    assert rows.matched.tolist() == rows.match_label.tolist() == rows.correctness_label.tolist()
    early = rows[rows.condition == "early"]
    lines = table(reported(log.location), "judge_corrected")
    (line,) = [line for name, line in lines.items() if "Same answer" in name and "early" in name.lower()]
    assert values(line) == pytest.approx([len(early), 100, 100 * early.matched.mean()])
    assert early.matched.mean() < 0.5
