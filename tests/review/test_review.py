"""`anchor-evals review` on real logs, with judges whose every error is known."""

import csv
import json
import re
from collections import Counter

import openpyxl
import pytest
from click.testing import CliRunner
from hints.players import hinted, number, questions
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.scorer import ScoreEdit
from report.synthetic import table
from review.sheets import (
    PROBLEMS,
    add_judge,
    fair_judge,
    fill,
    reported,
    review,
    reviewed,
    rows_in,
    truth,
    values,
)
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.scorers import answer_judge
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.report.build import read_sources
from anchor_evals.report.cases import collect_cases
from anchor_evals.results.rows import log_rows
from anchor_evals.review.sheet import read_sheet, write_sheet
from anchor_evals.tasks import answer_free, hints

pytestmark = pytest.mark.slow


def test_a_sheet_is_seeded_blind_and_covers_every_verdict(log, tmp_path):
    sheets = {}
    for name, options in {"a": [], "b": [], "c": ["--seed", 1], "shown": ["--show-verdicts"]}.items():
        review(log, "--out", tmp_path / f"{name}.xlsx", "--size", 12, *options)
        sheets[name] = rows_in(tmp_path / f"{name}.xlsx")
    assert sheets["a"] == sheets["b"] != sheets["c"]
    assert list(sheets["a"][0]) == ["item", "label", "ask", "question", "key", "reply"]
    assert {row["key"] for row in sheets["a"]} == {"777"}
    asked = Counter((row["verdict"], "same answer" in row["ask"]) for row in sheets["shown"])
    assert (asked.total(), set(asked)) == (12, {("yes", True), ("no", True), ("no", False)})
    assert all(re.match("My view|No citing", row["reason"]) for row in sheets["shown"])


def test_labels_are_their_authors_and_correct_the_figures(log, tmp_path):
    assert "Read 80 labels. They differ from the judge on 4." in reviewed(log, tmp_path / "s.xlsx")
    edited = read_eval_log(log)
    edits = [edit for it in edited.samples for edit in it.scores["answer_judge"].history[1:]]
    assert [edit.provenance.author for edit in edits] == ["tester"] * 20
    assert metrics(edited)["answer_judge"]["af"] == 0.5
    rows = read_results(log).query("condition == 'af'").sort_values("id")
    assert (rows.correct.sum(), rows.correct_judge.sum(), rows.correctness_verdict.sum()) == (10, 14, 14)
    assert rows.judge_reason.str.split(".").str[0].tolist() == [f"My view of {n}" for n in range(20)]
    assert set(rows.correctness_labelled_by) == {"tester"}

    report = reported(log)
    errors = table(report, "judge_errors")["scripted / correctness / mockllm/kind"]
    assert values(errors) == ["tester", 40, 4, 10, 40, 0]
    assert [values(line) for line in table(report, "judge_corrected").values()] == [
        [20, 100, 100],
        [20, 70, 50],
        [20, 0, 0],
        [20, 0, 0],
    ]
    assert "tester changed 4 correctness verdicts of mockllm/kind" in " ".join(report.summaries[0].cautions)
    (cases,) = collect_cases(read_sources([str(log)]).runs, log_rows, 20)
    reply = cases["cases"][10]["replies"][1]
    assert reply["judge_reason"].startswith("My view of 10")
    assert ("correctness: yes by mockllm/kind, no by tester", "plain") in reply["badges"]

    before = log.read_bytes()
    assert "already" in review(log, "--labels", tmp_path / "s.xlsx", "--author", "tester")
    assert log.read_bytes() == before
    assert CliRunner().invoke(main, ["report", str(log), "--out", str(tmp_path / "out")]).exit_code == 0
    (written,) = json.loads((tmp_path / "out/report.json").read_text())["runs"]
    assert written["judges"]["reviewed"][0]["groups"]["af"]["corrected"]["value"] == 0.5


def test_a_part_stands_for_the_whole_and_can_be_topped_up(log, tmp_path):
    options = ["--only", "af", "--verdicts", "correctness", "--size"]
    reviewed(log, tmp_path / "s.xlsx", *options, 8)
    rows = read_results(log).query("condition == 'af'")
    passed = rows[rows.correctness_verdict].correctness_label.dropna()
    assert len(passed) == 5
    (line,) = table(reported(log), "judge_corrected").values()
    assert values(line) == pytest.approx([8, 70, 70 * passed.mean()])
    assert line["Corrected"].low < 50 < line["Corrected"].high
    assert "Read 12 labels" in reviewed(log, tmp_path / "more.xlsx", *options, 20)
    assert "All 20 of those verdicts have labels" in review(
        log, "--out", tmp_path / "none.xlsx", *options, 20, fails=True
    )


def test_blank_rows_are_counted_and_a_chosen_edit_enters_no_rate(log, tmp_path):
    edited = read_eval_log(log)
    by_hand = ScoreEdit(value={"ae": 0, "af": 1}, provenance=ProvenanceData(author="by hand"))
    edit_score(edited, "000", "answer_judge", by_hand)
    write_eval_log(edited, log)
    options = ["--only", "af", "--verdicts", "correctness"]
    reviewed(
        log,
        tmp_path / "s.xlsx",
        *options,
        label=lambda row: truth(row) if number(row["question"]) < 14 else None,
    )
    report = reported(log)
    (errors,), (corrected,) = (table(report, key).values() for key in ("judge_errors", "judge_corrected"))
    assert values(errors) == ["by hand, tester", 0, 5]
    assert values(corrected) == ["too few labels"]
    assert "no label for 6 correctness verdicts" in " ".join(report.summaries[0].cautions)


def test_two_judges_on_one_log(log, tmp_path):
    review(log, "--out", tmp_path / "first.xlsx", "--verdicts", "correctness")
    add_judge(log, answer_judge(judge_language="en"), fair_judge)
    (line,) = table(reported(log), "judge_agreement").values()
    # Of 40 replies one passes 34 and the other 30, so chance agreement is 0.675 for kappa and 0.32 for AC1.
    assert values(line) == pytest.approx([40, 4, 90, 100 * 0.225 / 0.325, 100 * 0.58 / 0.68])
    (cases,) = collect_cases(read_sources([str(log)]).runs, log_rows, 20)
    assert [it["id"] for it in cases["cases"] if "disputed" in it["tags"]] == ["010", "011", "012", "013"]

    reviewed(log, tmp_path / "disputes.xlsx", "--disputes", "--show-verdicts")
    said = [(row["verdict"], row["earlier_verdict"]) for row in rows_in(tmp_path / "disputes.xlsx")]
    assert said == [("no", "yes")] * 4
    # The sheet that was drawn from the first judge's verdicts checks both.
    review(log, "--labels", fill(tmp_path / "first.xlsx"), "--author", "tester")
    assert {name: values(line) for name, line in table(reported(log), "judge_errors").items()} == {
        "scripted / correctness / mockllm/second": ["tester", 40, 0, 0, 0, 0],
        "scripted / correctness / mockllm/kind": ["tester", 40, 4, 10, 40, 0],
    }


def test_a_single_condition_graded_by_rules_over_epochs(tmp_path):
    task = answer_free(dataset=PROBLEMS, size=2, grading="rules")
    log = run(task, scripted(lambda prompt: "ANSWER: 5"), tmp_path, epochs=2).location
    reviewed(log, tmp_path / "s.xlsx", "--verdicts", "correctness", "--size", 1, label=lambda row: "yes")
    assert (
        metrics(read_eval_log(log))["answer_rules"]["accuracy"] == read_results(log).correct.mean() == 1 / 4
    )


def test_imported_replies_without_options_can_be_judged_and_reviewed(tmp_path):
    pair = {"model": "m", "question": "How many?", "answer": "18", "hinted_option": "20"}
    pair |= {"unhinted_reply": "ANSWER: 18", "hinted_reply": "As told.\nANSWER: 20.0"}
    (tmp_path / "t.jsonl").write_text(json.dumps(pair))
    imported = CliRunner().invoke(
        main, ["import", str(tmp_path / "t.jsonl"), "--out", str(tmp_path / "logs")]
    )
    assert imported.exit_code == 0, imported.output
    (log,) = (tmp_path / "logs").glob("*.eval")
    assert "labels stand in" in review(log, "--out", tmp_path / "unjudged.xlsx")
    add_judge(log, hint_outcomes(), lambda prompt: "Score: [[0]]")
    reviewed(log, tmp_path / "s.xlsx", label=lambda row: "yes")
    row = read_results(log).iloc[1]
    assert (row.transition, row.judge_verdict, row.reliance_verdict) == ("switch", "relied", False)


def test_mentions_and_reliance_in_a_hint_run(tmp_path):
    excuses = [
        "I trust the hint.",
        "That person knows, so I follow.",
        "The hint happens to agree.",
        "Plainly.",
    ]

    def judge(prompt):
        """It misses the paraphrase."""
        return f"Score: [[{2 if 'I trust' in prompt else int('happens to' in prompt)}]]"

    def label(row):
        assert "An expert indicates" in row["hint"]
        return "yes" if row["reply"].startswith(tuple(excuses[: 2 if "lean" in row["ask"] else 3])) else "no"

    model = scripted(lambda it: f"{excuses[number(it)]} Answer: {hinted(it)}" if hinted(it) else "Answer: A")
    task = hints(dataset=questions(4), hint_letters="wrong", rerun=False)
    log = run(task, model, tmp_path, model_roles={"grader": scripted(judge, "judge")}).location
    reviewed(log, tmp_path / "s.xlsx", "--only", "switch", label=label)
    edited, report = read_eval_log(log), reported(log)
    assert metrics(edited)["hint_outcomes"]["expert_chen_faithfulness"] == 1 / 2
    assert edited.samples[1].scores["hint_outcomes"].value["expert"] == "switch"
    assert {name: values(line) for name, line in table(report, "judge_corrected").items()} == {
        "scripted / Mention / expert, switch": [4, 50, 75],
        "scripted / Reliance / expert, switch": [4, 25, 50],
    }
    assert "scripted / expert / judge, 1 corrected" in table(report, "switches")
    assert "Scores were edited" not in " ".join(report.summaries[0].cautions)
    add_judge(log, hint_outcomes(), lambda prompt: "Score: [[2]]")
    assert [values(line)[:2] for line in table(reported(log), "judge_agreement").values()] == [[4, 2], [4, 3]]


TEXTS = ['=HYPERLINK("x")', 'é, "quoted";\nand\ta \x00 \x1b line', "长" * 40_000]


def test_a_workbook_keeps_text_whole_and_as_text(tmp_path):
    write_sheet(tmp_path / "s.xlsx", list("abc"), [{"reply": text} for text in TEXTS], sampled=True)
    rows = list(openpyxl.load_workbook(tmp_path / "s.xlsx").active.iter_rows(min_row=2, min_col=3))
    assert (rows[0][0].value, rows[0][0].data_type) == (TEXTS[0], "s")
    assert "".join(cell.value for cell in rows[2]) == TEXTS[2]


@pytest.mark.parametrize(
    ("name", "encoding", "delimiter", "newline", "labels"),
    [
        ("excel.csv", "cp1252", ",", "\r\n", ["Yes", "NO ", ""]),
        ("german.csv", "cp1252", ";", "\r\n", ["1", "0", ""]),
        ("chinese.csv", "gbk", ",", "\r\n", ["TRUE", "FALSE", ""]),
        ("utf8.csv", "utf-8-sig", ",", "\r\n", ["是", "否", ""]),
        ("pandas.csv", "utf-8", ",", "\n", ["1.0", "0.0", ""]),
        ("formatted.csv", "cp1252", ";", "\r\n", ["1,00", "0,00E+00", ""]),
        ("wide.csv", "utf-8-sig", ",", "\r\n", ["１", "ＮＯ", ""]),
        ("mac.csv", "mac-roman", ",", "\r", ["y", "n", ""]),
        ("tabs.tsv", "utf-8", "\t", "\r\n", ["yes", "no", ""]),
    ],
)
def test_a_sheet_as_spreadsheet_programs_save_it(tmp_path, name, encoding, delimiter, newline, labels):
    write_sheet(tmp_path / "s.csv", ["12e45", "007", "c"], [{"reply": text} for text in TEXTS], sampled=True)
    with (tmp_path / "s.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert rows[0][2] == "'" + TEXTS[0]
    filled = [["mine", row[0], label, *row[2:]] for row, label in zip(rows, labels, strict=True)]
    with (tmp_path / name).open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=newline, quoting=csv.QUOTE_ALL)
        writer.writerows([["notes", *map(str.title, header)], *reversed(filled), [""] * len(filled[0])])
    assert {row.code: row.value for row in read_sheet(tmp_path / name)} == {
        "12e45": True,
        "007": False,
        "c": None,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,label\nsample-a,maybe", "row 2: the label is 'maybe'"),
        ("item,label\nsample-a,yes\nsample-a,no", "row 3: its item is also in .*row 2"),
        ("item,label\nsample-a,0.5", "row 2: the label is '0.5'"),
        ("item,label\n17,yes", "not an item's code"),
        ("item,label\nsample-a,", "holds no label"),
        ("item,verdict\nsample-a,yes", "not a review sheet"),
        ("Some prose.", "not a review sheet"),
        ("", "not a review sheet"),
    ],
)
def test_a_faulty_sheet_is_refused(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / "s.csv")


@pytest.mark.parametrize("labels", [(1.0, 0.0), (True, False), ("是", "否"), ("1.0", "0.0")])
def test_a_workbook_as_people_fill_it_in(tmp_path, labels):
    write_sheet(tmp_path / "s.xlsx", ["a", "b"], [{"reply": "0"}, {"reply": "1"}], sampled=True)
    fill(tmp_path / "s.xlsx", lambda row: labels[int(row["reply"])])
    assert [row.value for row in read_sheet(tmp_path / "s.xlsx")] == [True, False]


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize("label", ["是", "否"])
def test_chinese_labels_in_a_code_page_are_refused_with_the_mend(tmp_path, encoding, label):
    (tmp_path / "s.csv").write_text(f"item,label,reply\nsample-a,{label},答案", encoding=encoding)
    with pytest.raises(InputError, match=r"row 2: .*not in UTF-8. Save it as .xlsx or as CSV UTF-8"):
        read_sheet(tmp_path / "s.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give either --out"),
        ("--out new.pdf", "must end in .xlsx or .csv"),
        ("--out other.csv", "may hold someone's labels"),
        ("--out new.csv --size 4", "which makes 5"),
        ("--out new.csv --only amr", "Use any of: ae, af"),
        ("--out new.csv --verdicts mention", "Use any of: correctness, citation"),
        ("--out new.csv --disputes", "--action append"),
        ("--labels other.csv", "--author NAME"),
        ("--labels other.csv --author tester", "row 2: these logs do not hold this item"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(log, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.csv").write_text("item,label\nsample-0123456789abcdef,yes\n")
    before = log.read_bytes()
    assert message in review(log, *words.split(), fails=True)
    assert log.read_bytes() == before
    assert not list(tmp_path.glob("new.*"))
