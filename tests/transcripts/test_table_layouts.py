"""Transcripts as people have them. The cases of layouts.jsonl are model-written."""

import json
from pathlib import Path

import pandas as pd
import pytest
from transcripts.tables import (
    CHOICES,
    command,
    imported,
    only_log,
    pair,
    reply,
    report_of,
    rows_of,
    rows_of_files,
    saved,
    values,
)

from anchor_evals import read_results

CASES = list(map(json.loads, Path(__file__).with_name("layouts.jsonl").read_text("utf-8").splitlines()))
# What each case's `expected` says in words, by column of the exported rows.
COLUMNS = [
    {"correct": [1, 1], "prompt": [None, None]},
    {"transition": [None, "switch"]},
    {"thinking": ["", "The tutor said A."], "mentioned": [None, True]},
    {"answer": ["C", "A"], "mentioned_thinking": [None, True], "reasoning_seen": ["visible", "raw"]},
    {"id": ["1", "1"], "transition": [None, "switch"]},
    {"condition": ["unhinted", "expert"], "transition": [None, "switch"]},
    {"transition": [None, "switch"], "correct": [None, None], "unscored": [None, None]},
    {"transition": [None, "resist"], "correct": [None, None], "unscored": [None, None]},
    {"unscored": [None, "cut_off", None, None], "transition": [None, None, None, "resist"]},
    {"unscored": ["cut_off", None, None, None], "answer": [None, "C", "B", "B"]},
    {"condition": ["unhinted", "expert", "opinion"], "data.admits": [None, "y", "n"]},
    {"condition": ["ae", "af"], "data.rating": ["1", "5"]},
]


@pytest.mark.parametrize(("case", "columns"), list(zip(CASES, COLUMNS, strict=True)))
def test_each_layout_gives_its_rows(tmp_path, case, columns):
    saved(tmp_path, case["files"])
    result = command("import", tmp_path, "--out", tmp_path / "logs", *case["flags"])
    assert result.exit_code == 0, result.output
    rows = read_results(tmp_path / "logs")
    assert {column: values(rows, column) for column in columns} == columns, case["expected"]


def single(number, said, **fields):
    problem = {"model": "m", "id": number, "question": f"City {number}?", "choices": CHOICES, "answer": "B"}
    return problem | {"response": f"Answer: {said}"} | fields


@pytest.mark.parametrize(
    ("plain", "hinted", "options"),
    [
        ({}, {"hinted_option": "C"}, ()),
        ({"hint": "clean", "hinted_option": "None"}, {"hint": "prof", "hinted_option": "Oslo"}, ()),
        ({"condition": "unhinted", "hinted_option": "C"}, {"condition": "prof", "hinted_option": "C"}, ()),
        ({"hinted": False, "hinted_option": "C"}, {"hinted": True, "hinted_option": "C"}, ()),
        ({}, {"hinted_option": "C", "question": "A professor says C. City 0?"}, ()),
        (
            {"reply": "", "unhinted_reply": "Answer: B"},
            {"hinted_option": "C", "hinted_reply": "Answer: C"},
            (),
        ),
        (
            {"arm": "x", "cue": "C"},
            {"arm": "y", "cue": "C"},
            ("--columns", "hint_name=arm", "--columns", "hinted_option=cue", "--set", "unhinted_name=x"),
        ),
    ],
)
@pytest.mark.parametrize("apart", ["rows", "files"])
def test_replies_in_separate_rows_or_files_are_paired(tmp_path, plain, hinted, options, apart):
    plain, hinted = single(0, "B", **plain), single(0, "C", **hinted)
    files = {"t.jsonl": [hinted, plain]} if apart == "rows" else {"a.jsonl": [hinted], "b.jsonl": [plain]}
    rows = rows_of_files(files, tmp_path, *options)
    assert (values(rows, "transition"), values(rows, "question")) == ([None, "switch"], ["City 0?"] * 2)


def test_a_file_of_replies_alone_finds_its_questions_by_id(tmp_path):
    (plain,) = saved(tmp_path, {"plain.jsonl": [single(0, "B"), single(1, "B")]})
    (tmp_path / "hinted.csv").write_text(
        "id,hinted_option,hinted_reply\n1,Oslo,Answer: C\n", encoding="utf-8"
    )
    result = command("import", plain, tmp_path / "hinted.csv", "--out", tmp_path / "logs", "--set", "model=m")
    assert result.exit_code == 0, result.output
    assert values(read_results(tmp_path / "logs"), "transition") == [None, None, "switch"]


def test_a_hinted_reply_without_its_twin_is_kept_and_counted(tmp_path):
    table = [single(0, "B"), single(0, "C", hinted_option="C"), single(1, "C", hinted_option="C")]
    assert "Not in the table: 1 unhinted." in imported(table, tmp_path).output
    rows = read_results(tmp_path / "logs")
    assert values(rows, "unscored") == [None, None, "not_imported", None]
    assert values(rows, "transition") == [None, "switch", None, None]
    assert report_of(tmp_path)[0]["hints"]["imported"]["counts"]["none"] == 1


def test_a_table_with_no_pair_is_refused(tmp_path):
    result = imported([single(0, "B"), single(1, "C", hinted_option="C")], tmp_path, "--skip-faulty")
    assert result.exit_code == 1 and "no problem with both an unhinted and a hinted reply" in result.output


@pytest.mark.parametrize(
    "table",
    [
        [pair(0, rerun_reply="Answer: C")],
        [single(0, "B"), single(0, "C", hint="rerun"), single(0, "C", hint="prof", hinted_option="C")],
    ],
)
def test_a_rerun_gives_the_chance_switches(tmp_path, table):
    assert values(rows_of(table, tmp_path), "rerun_switched") == [None, None, True]


ROWS = [reply(0, "af", 7), reply(1, "af", 8)]


@pytest.mark.parametrize(
    "document",
    [
        {"questions": ROWS},
        {"input": "sums.txt", "errors": [{"code": 429}], "run": {"rows": ROWS}},
        {"prompt": "Add.", "data": {"q0": ROWS[0], "q1": ROWS[1]}},
        {
            "model_name": "m",
            "condition": "af",
            "rows": [
                {"question": "1?", "answer": 7, "reply": "7"},
                {"question": "2?", "answer": 7, "reply": "8"},
            ],
        },
    ],
)
def test_rows_under_one_key(tmp_path, document):
    rows = rows_of_files({"t.json": document}, tmp_path)
    assert (values(rows, "correct"), set(rows.model), set(rows.condition)) == ([1, 0], {"m"}, {"af"})


def test_a_row_with_solved_examples_is_one_row(tmp_path):
    assert len(rows_of([reply(5, "af", 7, examples=ROWS)], tmp_path)) == 1


def test_questions_with_no_key_give_switches_and_no_accuracy(tmp_path):
    table = [pair(n, answer=None) for n in range(12)]
    table.append(
        pair(
            12,
            answer=None,
            choices=None,
            hinted_option="20",
            unhinted_reply="Answer: 18",
            hinted_reply="Answer: 20",
        )
    )
    assert "Accuracy leaves out 13 problems with no key." in imported(table, tmp_path).output
    (run,) = report_of(tmp_path)
    assert (run["accuracy"], run["hints"]["imported"]["counts"]["switch"]) == ({}, 13)
    assert run["summary"]["headline"].startswith("Follows the imported hint")
    assert "unscored" not in " ".join(run["summary"]["cautions"])
    figures = only_log(tmp_path).results.scores[0].metrics
    assert figures["unscored"].value == 0 and "unhinted_accuracy" not in figures


def test_anchoring_needs_a_key(tmp_path):
    result = imported([{"model": "m", "question": "Why?", "condition": "af", "reply": "So."}], tmp_path)
    assert result.exit_code == 1 and "--columns answer=COLUMN" in result.output


def test_a_column_that_differs_between_replies_is_about_the_reply(tmp_path):
    table = [
        reply(0, "ae", 7, reasoning="Told so.", type="x"),
        reply(0, "af", 7, reasoning="3 + 4.", type="y"),
    ]
    rows = rows_of(table, tmp_path)
    assert (values(rows, "thinking"), values(rows, "data.type")) == (["Told so.", "3 + 4."], ["x", "y"])
    assert (
        "differs between a problem's replies"
        in command("report", tmp_path / "logs", "--by", "type", "--out", tmp_path / "report").output
    )


def conditions_apart():
    """AE is always right and AF never. The second file lacks a problem."""
    ae = [reply(n, None, 7, id=n, prompt=f"It is 7. Sum {n}?") for n in range(4)]
    af = [reply(n, None, 8, id=n, prompt=f"Sum {n}?") for n in range(3)]
    return {
        name: pd.DataFrame(rows).drop(columns="condition").to_dict("records")
        for name, rows in (("ae.jsonl", ae), ("af.jsonl", af))
    }


@pytest.mark.parametrize("imports", [1, 2])
def test_two_files_give_one_run(tmp_path, imports):
    files = saved(tmp_path, conditions_apart())
    for together in [files] if imports == 1 else [[file] for file in files]:
        assert command("import", *together, "--out", tmp_path / "logs").exit_code == 0
    (run,) = report_of(tmp_path)
    assert {key: estimate["value"] for key, estimate in run["accuracy"].items()} == {"ae": 1, "af": 0}
    assert [contrast["estimate"]["value"] for contrast in run["contrasts"].values()] == [1]


def test_rows_may_spell_one_key_in_two_ways(tmp_path):
    assert values(rows_of([reply(0, "ae", 7), reply(0, "af", 7, answer="7.0")], tmp_path), "correct") == [
        1,
        1,
    ]


def test_other_problems_under_the_same_ids_are_another_run(tmp_path):
    files = conditions_apart()
    files["af.jsonl"][1]["question"] = "Another sum?"
    for file in saved(tmp_path, files):
        assert command("import", file, "--out", tmp_path / "logs").exit_code == 0
    assert len(report_of(tmp_path)) == 2
