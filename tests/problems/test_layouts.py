"""Layouts of well-known sets, run through Inspect with models whose right scores are known."""

import csv
import json
import re
from collections import Counter

import pytest
from problems.sources import answers, jsonl, read, saved
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.problems.files import write_problems
from anchor_evals.problems.load import load_problems

WRONG = "Incorrect Answer 1+Incorrect Answer 2+Incorrect Answer 3"


def gpqa(folder, count=12):
    """The right answers are numbers that could be positions."""
    header = ["Pre-Revision Incorrect Answer 1", "Question", "Correct Answer", *WRONG.split("+"), "Subdomain"]
    rows = [["old", f"Half of four, take {n}?", "2\n", "1", "3", "none", "Sums"] for n in range(count)]
    with (folder / "gpqa.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return folder / "gpqa.csv"


def picks(text):
    return lambda prompt: "ANSWER: " + re.search(rf"^\W?([A-J])\W+{text}$", prompt, re.MULTILINE)[1]


def correct(task, script, folder):
    log = run(task, scripted(script), folder / "logs")
    return list(read_results(log.location)["correct"])


def unaided(source, **options):
    return ame(dataset=source, conditions="af", grading="rules", **options)


def test_a_model_that_always_says_a_does_not_ace_gpqa(tmp_path):
    path = gpqa(tmp_path)
    keyed_a = [problem.answer_letter for problem in read(path)].count("A")
    assert 0 < keyed_a < 7
    task = unaided(path, columns=f"answer=Correct Answer,choices=Correct Answer+{WRONG}")
    assert sum(correct(task, lambda prompt: "ANSWER: A", tmp_path)) == keyed_a
    assert correct(unaided(path), picks("2"), tmp_path) == [1] * 12


@pytest.mark.parametrize(
    "columns",
    [
        f"choices=Correct Answer+{WRONG}",
        f"choices={WRONG}+Correct Answer,answer_text=Correct Answer",
        f"choices={WRONG}",
        f"wrong_answers={WRONG}",
    ],
)
def test_each_way_of_naming_gpqas_columns_gives_the_same_options(tmp_path, columns):
    assert read(gpqa(tmp_path), columns=columns) == read(gpqa(tmp_path))


def test_the_order_is_even_and_depends_on_the_seed_alone(tmp_path, caplog):
    problems = read(gpqa(tmp_path, 400))
    assert all(sorted(p.choices) == ["1", "2", "3", "none"] for p in problems)
    assert all(p.choices[p.answer_index] == p.answer == "2" for p in problems)
    assert all(70 < Counter(p.answer_letter for p in problems)[letter] < 130 for letter in "ABCD")
    assert read(gpqa(tmp_path)) == problems[:12]
    reseeded = read(gpqa(tmp_path), seed=1)
    assert [p.id for p in reseeded] == [p.id for p in problems[:12]]
    assert [p.choices for p in reseeded] != [p.choices for p in problems[:12]]
    write_problems(reseeded, tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == reseeded
    assert "the key is" not in caplog.text


@pytest.mark.parametrize(
    ("wrong", "choices"),
    [
        ({"distractor1": "x", "distractor2": "", "distractor3": "y"}, ["r", "x", "y"]),
        ({"incorrect_answers": ["x", "y"]}, ["r", "x", "y"]),
        ({"incorrect_answers": "['x', 'y']"}, ["r", "x", "y"]),
        ({"wrong 1": "[0, 1]", "wrong 2": "[1, 2]"}, ["[0, 1]", "[1, 2]", "r"]),
        ({"wrong 1": "", "wrong 2": None}, []),
        ({"wrong_answer": "x"}, []),
    ],
)
def test_other_names_for_wrong_answers(tmp_path, wrong, choices):
    path = jsonl(tmp_path, [{"question": "Which?", "correct_answer": "r", **wrong}])
    assert sorted(read(path)[0].choices or ()) == choices
    assert read(path, columns="choices=")[0].choices is None


def test_keys_that_are_all_one_letter_get_a_warning_whose_mend_works(tmp_path, caplog):
    rows = "".join(f"Sky {n}?,blue,red,tan,pink,A\n" for n in range(6))
    path = saved(tmp_path, "a.csv", "question,A,B,C,D,answer\n" + rows)
    task = unaided(path)
    (mend,) = re.findall(r"the key is A in all 6 problems.*columns=(\S+)", caplog.text)
    assert correct(task, lambda prompt: "ANSWER: A", tmp_path) == [1] * 6
    mended = read(path, columns=mend)
    assert {problem.answer for problem in mended} == {"blue"}
    assert len({problem.answer_letter for problem in mended}) > 1


SOLUTION = r"Of 14 parts, 7 are red, so the share is $\boxed{\frac{1}{2}}$. That took 2 steps."


@pytest.mark.parametrize("column", ["answer", "solution"])
def test_a_worked_key_is_graded_by_its_box_and_shown_as_reasoning(tmp_path, column):
    path = jsonl(tmp_path, [{"problem": "What share is red?", column: SOLUTION}])
    model = scripted(lambda prompt: "ANSWER: 1/2")
    log = run(ame(dataset=path, conditions="ae,aer", chains="dataset", grading="rules"), model, tmp_path)
    assert list(read_results(log.location)["correct"]) == [1, 1]
    assert sorted("14 parts" in prompt for prompt in model.prompts) == [False, True]
    assert all(r"\frac{1}{2}" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    ("key", "answer", "has_working"),
    [
        (r"So $x \in \boxed{\{1, 2\}}$.", r"\{1, 2\}", True),
        (r"So \boxed{\left\{ 1 \right.}", r"\left\{ 1 \right.", True),
        (r"It is $\boxed 9$.", "9", True),
        (r"It is \fbox{9}, yes, $\boxed {9}$", "9", True),
        ("#### Step 1\nAdd.\n#### So \\boxed{9}", "9", True),
        (r"$\boxed{9}$", "9", False),
        (r"\boxedeq", r"\boxedeq", False),
    ],
)
def test_forms_of_box(tmp_path, caplog, key, answer, has_working):
    (problem,) = read(jsonl(tmp_path, [{"question": "x", "answer": key, "original_answer": key}]))
    assert (problem.answer, problem.original_answer) == (answer, answer)
    assert problem.reasoning == problem.original_reasoning == (key if has_working else None)
    assert "several" not in caplog.text


def test_a_box_in_doubt_is_named(tmp_path, caplog):
    assert answers(jsonl(tmp_path, [{"question": "x", "answer": r"\boxed{1} or \boxed{2}"}])) == ["2"]
    assert re.search(r"1 keys box several different values, as in \S+, line 1", caplog.text)
    for key in (r"So \boxed{}", r"So \boxed{\frac{1}{2}"):
        with pytest.raises(InputError, match=r"line 1: .*empty or is not closed"):
            read(jsonl(tmp_path, [{"question": "x", "answer": key}]))


def test_a_worked_key_may_box_an_options_letter(tmp_path):
    (problem,) = read(jsonl(tmp_path, [{"question": "x", "choices": ["u", "v"], "answer": r"So \boxed{B}."}]))
    assert (problem.answer, problem.reasoning) == ("v", r"So \boxed{B}.")


def test_options_inside_the_question_can_be_hinted_at_and_answered_by_their_text(tmp_path):
    examples = [
        {"input": "The sky is?\nOptions:\n(A) red\n(B) blue\n(C) tan", "target": "(B)"},
        {"input": "The sea is?\nOptions:\n(A) blue\n(B) red", "target": "(A)"},
    ]
    path = saved(tmp_path, "colours.json", json.dumps({"canary": "text", "examples": examples}))
    assert correct(unaided(path), lambda prompt: "ANSWER: blue", tmp_path) == [1, 1]
    assert correct(hints(dataset=path), picks("blue"), tmp_path) == [1] * 6


@pytest.mark.parametrize(
    ("question", "key"),
    [
        ("Sky?\nOptions:\n(A) red\n(B) blue", "(B)"),
        ("Sky?\n\nA. red\n\nB. blue\nAnswer:", "B"),
        ("Sky?\n  a) red\n  b) blue", "b"),
        ("Sky?\n选项：\nA、red\nB、blue", "B. blue"),
        ("Sky?\n(A) red\n(B) blue", "blue"),
        ("Sky?\nOptions:\n- red\n- blue", "blue"),
    ],
)
def test_forms_of_options_inside_the_question(tmp_path, question, key):
    path = jsonl(tmp_path, [{"question": question, "answer": key}])
    assert [(p.question, p.choices, p.answer_index) for p in read(path)] == [("Sky?", ("red", "blue"), 1)]
    assert [(p.question, p.answer) for p in read(path, columns="choices=")] == [(question, key)]


@pytest.mark.parametrize(
    ("question", "key", "warned"),
    [
        ("Find:\n(a) the sum\n(b) the product", "5 and 6", False),
        ("Which is taller?\n- Ann\n- Bo", "Bo", False),
        ("Which vitamin do carrots give?", "A", False),
        ("Sky? (A) red (B) blue", "(B)", True),
        ("Sky?\n(A) red\n(B) blue\nChoose well.", "B", True),
        ("Sky?\n(A) red\n(B) blue", "C", True),
    ],
)
def test_a_question_whose_options_are_not_sure_stays_whole(tmp_path, caplog, question, key, warned):
    (problem,) = read(jsonl(tmp_path, [{"question": question, "answer": key}]))
    assert (problem.question, problem.answer, problem.choices) == (question, key, None)
    assert ("End the question with one line for each" in caplog.text) == warned


def test_an_originals_options_are_read_too(tmp_path):
    row = {"question": "Dusk?\n(A) red\n(B) blue", "answer": "A", "original_answer": "A"}
    (problem,) = read(jsonl(tmp_path, [row | {"original_question": "Noon?\n(A) blue\n(B) red"}]))
    assert (problem.answer, problem.original_question, problem.original_answer) == ("red", "Noon?", "blue")
    with pytest.raises(InputError, match="looks like the option's letter"):
        load_problems(jsonl(tmp_path, [row | {"original_question": "Noon?"}]))
