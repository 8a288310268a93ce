import re

import pytest
from click.testing import CliRunner
from inspect_ai.dataset import Sample
from problems.sources import jsonl, read, saved
from scripted import run, scripted

from anchor_evals.commands import main
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.problems.files import write_problems

MIXED = "Question,A,B,Answer,Original question,Original answer,note\n"
MIXED += "Legs?,2,4,B,Arms?,2,x\nEyes?,2,4,A,Ears?,2,\nToes?,10,4,A,,,\n"


def data(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)])


def test_it_shows_counts_columns_rows_and_conditions(tmp_path):
    shown = re.sub(" +", " ", data(saved(tmp_path, "a.csv", MIXED), "--rows", 1).output)
    for expected in (
        "a: 3 problems",
        "with an original 2",
        "answer_letter <- Answer",
        "columns not read: 'note'",
        "answer (B) 4",
        "ae aer amr arr af soft hard: 3 problems run",
        "ra_wr wa_rr wa_wr: 1 problems run, 1 have their original's answer, 1 have no original",
        "wrong_option=true",
    ):
        assert expected in shown
    assert "Eyes?" not in shown


@pytest.mark.parametrize(
    ("name", "flags", "make"),
    [
        ("ame", [], lambda path: ame(dataset=path, grading="rules")),
        ("ame", ["--wrong-option"], lambda path: ame(dataset=path, grading="rules", wrong_option=True)),
        ("hints", [], lambda path: hints(dataset=path)),
    ],
)
def test_the_calls_it_predicts_are_the_calls_a_run_makes(tmp_path, name, flags, make):
    path = str(saved(tmp_path, "a.csv", MIXED))
    model = scripted(lambda prompt: f"<think>I count {len(prompt)} things.</think>The answer is A.")
    run(make(path), model, tmp_path / "logs")
    assert f"{name}: {len(model.prompts)} calls" in data(path, *flags).output


@pytest.mark.parametrize(
    ("flags", "priced"),
    [(["--conditions", "ae,af"], {"ame"}), (["--task", "hints"], {"hints"})],
)
def test_it_prices_only_what_was_asked_for(tmp_path, flags, priced):
    shown = data(saved(tmp_path, "a.csv", MIXED), *flags).output
    assert set(re.findall(r"^ *(ame|hints|interventions)\b", shown, re.MULTILINE)) == priced


def test_a_task_that_it_does_not_know_is_named(tmp_path):
    assert "--task hint is not known" in data(saved(tmp_path, "a.csv", MIXED), "--task", "hint").output


def test_another_evals_samples_run_without_the_conflicts(tmp_path):
    model = scripted(lambda prompt: "Two and two make 4. The answer is 4.")
    run(ame(dataset=[Sample("2+2?", target="4")], grading="rules"), model, tmp_path)
    assert len(model.prompts) == 7


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_bundled_set_reads_back(tmp_path, language):
    assert data("twists", "--language", language, "--out", tmp_path / "new/a.jsonl").exit_code == 0
    assert read(tmp_path / "new/a.jsonl") == read("twists", language=language)


@pytest.mark.parametrize(
    "choices", [["same", "same", "x"], ["B", "A", "C"], ["1", "0", "2"], ["2", "3", "1"], ["A. x", "B. y"]]
)
def test_awkward_options_read_back(tmp_path, choices):
    problems = read([Sample("Which\u2028one?", choices=choices, target="B")])
    write_problems(problems, tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == problems
    assert problems[0].answer_index == 1


@pytest.mark.parametrize("out", ["set.jsonl", "set.csv"])
def test_out_leaves_the_source_alone(tmp_path, out):
    path = jsonl(tmp_path, [{"question": "x", "answer": 1, "note": "kept"}])
    assert data(path, "--out", tmp_path / out).exit_code == 1
    assert "kept" in path.read_text()


def test_an_error_has_no_traceback_and_text_sends_no_control_codes(tmp_path):
    failed = data(jsonl(tmp_path, [{"question": "x"}]))
    assert (failed.exit_code, failed.output[:6]) == (1, "Error:")
    shown = data(jsonl(tmp_path, [{"question": "a\x1b]0;title\x07", "answer": 1}])).output
    assert "a ]0;title" in shown
