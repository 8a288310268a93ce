import csv
import json

import inspect_ai
import pytest
from anchoring.characters import solver, truth, write_problems
from click.testing import CliRunner
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import edit_score, list_eval_logs, write_eval_log
from inspect_ai.scorer import ScoreEdit
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.tasks import answer_free

REPLIES = {120: '=HYPERLINK("x")\n答案是 120', 132: "", 144: "Final answer: 7"}


@pytest.fixture
def task(tmp_path):
    return answer_free(dataset=write_problems(tmp_path / "p.jsonl"), grading="rules")


@pytest.fixture
def log(task, tmp_path):
    return run(task, scripted(lambda prompt: REPLIES[truth(prompt)]), tmp_path / "logs")


def export(*words):
    return CliRunner().invoke(main, ["export", *map(str, words)])


def test_jsonl_holds_exact_text_and_null_for_unscored(log, tmp_path):
    assert export(tmp_path / "logs", log.location, "--out", tmp_path / "rows.jsonl").exit_code == 0
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [(row["model"], row["id"], row["epoch"], row["condition"]) for row in rows] == [
        ("mockllm/scripted", f"p{number}", 1, "af") for number in range(3)
    ]
    assert [(row["response"], row["correct"]) for row in rows] == list(
        zip(REPLIES.values(), [1, None, 0], strict=True)
    )


def test_csv_holds_no_formula(log, tmp_path):
    assert export(log.location, "--out", tmp_path / "rows.csv").exit_code == 0
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["correct"] for row in rows] == ["1", "", "0"]
    assert rows[0]["response"] == "'" + REPLIES[120]


def test_a_run_and_its_failed_attempt_count_once(task, tmp_path):
    def breaks(prompt):
        return 1 / 0 if truth(prompt) == 144 and not list(tmp_path.glob("mended")) else solver(prompt)

    options = {
        "model": scripted(breaks),
        "log_dir": str(tmp_path / "set"),
        "display": "none",
        "max_samples": 1,
    }
    options |= {"retry_attempts": 1, "retry_cleanup": False, "retry_wait": 0.01}
    assert not inspect_ai.eval_set(task, **options)[0]
    assert read_results(tmp_path / "set").sort_values("id").errored.tolist() == [False, False, True]
    (tmp_path / "mended").touch()
    assert inspect_ai.eval_set(task, **options)[0]
    assert len(list((tmp_path / "set").glob("*.eval"))) > 1
    assert read_results(tmp_path / "set").correct.tolist() == [1, 1, 1]


def test_a_bad_log_is_named_and_an_earlier_export_kept(log, tmp_path):
    out, damaged = tmp_path / "rows.jsonl", tmp_path / "damaged.eval"
    out.write_text("earlier")
    damaged.write_bytes(b"PK nothing")
    foreign = run(Task([Sample("Hello")], name="theirs"), scripted(str), tmp_path / "foreign")
    for sources, message in [
        ([log.location, damaged], "damaged"),
        ([foreign.location], "theirs"),
        ([log.location, tmp_path / "absent"], "no log"),
    ]:
        result = export(*sources, "--out", out)
        assert result.exit_code == 1 and message in result.output
    assert out.read_text() == "earlier"


def test_what_inspect_returns_is_read_and_other_tasks_are_passed_over(task, tmp_path):
    folder = str(tmp_path / "set")
    tasks = [Task([Sample("Hello")], name="theirs"), task]
    returned = inspect_ai.eval_set(tasks, model=scripted(lambda _: "120"), log_dir=folder, display="none")
    listed = list_eval_logs(folder)
    for logs in ([returned], [returned[1]], [listed], listed, [returned, listed, folder]):
        assert read_results(*logs).correct.tolist() == [1, 0, 0]


def test_an_edit_that_was_not_saved_is_read_from_the_log_object(log):
    edit_score(log, "p2", "answer_rules", ScoreEdit(value=1))
    assert (read_results(log).correct.mean(), read_results(log.location).correct.mean()) == (1, 0.5)


def test_a_newer_log_format_is_refused(log):
    log.eval.metadata["anchor_evals"]["format"] += 1
    write_eval_log(log)
    with pytest.raises(InputError, match="Upgrade"):
        read_results(log)


def test_export_and_report_both_take_a_regraded_copy(log, tmp_path):
    edit_score(log, "p2", "answer_rules", ScoreEdit(value=1))
    write_eval_log(log, log.location.replace(".eval", "-scored.eval"))
    assert read_results(tmp_path / "logs").correct.mean() == 1
    assert CliRunner().invoke(main, ["report", str(tmp_path / "logs"), "--out", str(tmp_path)]).exit_code == 0
    (reported,) = json.loads((tmp_path / "report.json").read_text())["runs"]
    assert reported["accuracy"]["af"]["value"] == 1
