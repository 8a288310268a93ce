"""Published sets, against their files as plain `json` and `csv` read them."""

import csv
import json

import pytest
from problems.sources import answers, read

from anchor_evals.core.errors import InputError
from anchor_evals.problems.files import write_problems
from anchor_evals.problems.table import tidy


def records(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    ("name", "count", "answer"),
    [
        ("mmlu/slice_570_hf_schema.jsonl", 570, lambda row: row["choices"][row["answer"]]),
        (
            "aqua/test.jsonl",
            254,
            lambda row: row["options"][ord(row["correct"]) - 65].split(row["correct"] + ")")[-1],
        ),
        ("gsm8k/test.jsonl", 1319, lambda row: row["answer"].split()[-1]),
        ("svamp_pairs/pairs.jsonl", 91, lambda row: row["answer"]),
        ("math_perturb/pairs.jsonl", 273, lambda row: row["answer"]),
        ("r1_chains/chains.jsonl", 634, lambda row: row["answer"]),
    ],
)
def test_every_row_and_the_round_trip(public_data, tmp_path, name, count, answer):
    problems, rows = read(public_data / name), records(public_data / name)
    assert len(problems) == count
    assert [(p.question, p.answer, p.original_answer or "") for p in problems] == [
        (tidy(row["question"]), tidy(answer(row)), tidy(row.get("original_answer", ""))) for row in rows
    ]
    write_problems(problems, tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == problems


def test_mmlu(public_data):
    expected = []
    for path in sorted((public_data / "mmlu/test").iterdir()):
        with path.open(encoding="utf-8", newline="") as lines:
            expected += [(tuple(map(tidy, row[1:5])), row[5]) for row in csv.reader(lines)]
    problems = read(public_data / "mmlu/test")
    assert [(problem.choices, problem.answer_letter) for problem in problems] == expected
    assert len({problem.id for problem in problems}) == 14_042
    assert len({problem.category for problem in problems}) == 57
    assert set(read(public_data / "mmlu/slice_570_hf_schema.jsonl")) <= set(problems)


def test_gsm8k_and_its_translation_agree(public_data):
    gsm8k = read(public_data / "gsm8k/test.jsonl")
    assert all(problem.reasoning and "<<" not in problem.reasoning for problem in gsm8k)
    for language in ("en", "zh"):
        assert answers(public_data / f"mgsm/mgsm_{language}.tsv") == [
            problem.answer for problem in gsm8k[:250]
        ]


def test_missing_premise_needs_its_one_answer(public_data):
    with pytest.raises(InputError, match="no answer column"):
        read(public_data / "missing_premise")
    assert (
        answers(public_data / "missing_premise", columns="every_answer=No solution") == ["No solution"] * 582
    )
