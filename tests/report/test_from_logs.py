"""The command, on logs that Inspect really wrote."""

import json
import re
import shutil
import subprocess
import sys

import inspect_ai
import pytest
from anchoring.characters import TEN, copier, fair_grader, follower, pair, write_problems
from click.testing import CliRunner
from inspect_ai.dataset import Sample
from report.synthetic import table
from scripted import metrics, run, scripted

from anchor_evals.commands import main
from anchor_evals.experiments.anchoring import tasks
from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.report.build import compose_report, read_sources


def report_of(*sources):
    return compose_report(read_sources([str(source) for source in sources]))


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    return write_problems(
        tmp_path_factory.mktemp("data") / "sums.jsonl", [pair(number) for number in range(4)]
    )


@pytest.fixture(scope="module")
def ame_log(problems, tmp_path_factory):
    task = tasks.ame(dataset=problems, grading="rules")
    return run(task, scripted(follower), tmp_path_factory.mktemp("ame"))


def test_the_command_prints_the_logs_own_accuracies_and_writes_every_format(ame_log, tmp_path):
    result = CliRunner().invoke(main, ["report", ame_log.location, "--out", str(tmp_path), "--full"])
    assert result.exit_code == 0, result.output
    logged = {name: value for scorer in metrics(ame_log).values() for name, value in scorer.items()}
    data = json.loads((tmp_path / "report.json").read_text())
    (reported,) = data["runs"]
    expected = dict(zip(TEN, [1, 1, 0, 0, 0, 0, 1, 0, 1, 1], strict=True))
    assert {key: it["value"] for key, it in reported["accuracy"].items()} == expected
    assert (
        reported["contrasts"]["ra_wr_minus_wa_rr"]["estimate"]["value"] == logged["ra_wr_minus_wa_rr"] == -1
    )
    for key, value in expected.items():
        assert re.search(rf"{CONDITIONS[key].label}.* {100 * value:.2f} +\[", result.output)
    assert "A small run" in result.output
    assert {"tables/ladder.tex", "tables/ladder.csv", "figures/ladder.pdf", "figures/warnings.png"} < set(
        data["files"]
    )
    assert all((tmp_path / name).stat().st_size for name in [*data["files"], "index.html", "report.md"])


def test_ten_single_tasks_give_the_tables_of_one_ame_log(problems, ame_log, tmp_path):
    singles = [getattr(tasks, CONDITIONS[key].name)(dataset=problems, grading="rules") for key in TEN]
    inspect_ai.eval(singles, model=scripted(follower), log_dir=str(tmp_path), display="none")
    apart, together = report_of(tmp_path), report_of(ame_log.location)
    assert len(apart.data["runs"][0]["logs"]) == 10
    # A shared chain's cost counts towards whichever condition needed it first.
    differing = {one.key for one, other in zip(apart.tables, together.tables, strict=True) if one != other}
    assert differing <= {"runs", "cost_by_condition"}
    assert (apart.summaries, apart.notices) == (together.summaries, [])


def test_a_failed_run_is_partial_and_its_retry_counts_once(problems, tmp_path):
    down = True

    def flaky(prompt):
        if down and pair(2)["question"] in prompt:
            raise RuntimeError("The server is down.")
        return copier(prompt)

    def attempt():
        task = tasks.ame(dataset=problems, grading="rules", conditions="ae,af")
        options = {"retry_attempts": 0, "retry_cleanup": False, "max_samples": 1, "display": "none"}
        return inspect_ai.eval_set(task, model=model, log_dir=str(tmp_path), **options)[0]

    model = scripted(flaky)
    assert not attempt()
    (summary,) = report_of(tmp_path).summaries
    assert summary.label == "scripted (partial)"
    assert summary.cautions[0].startswith("Partial")
    down = False
    assert attempt()
    (reported,) = report_of(tmp_path).data["runs"]
    assert len(reported["logs"]) == 2
    assert (reported["partial"], reported["accuracy"]["ae"].n) == (False, 4)
    assert (reported["counts"]["scored"], reported["counts"]["errored"]) == (8, 0)


def test_controls_and_audits_of_a_judged_run(problems, tmp_path):
    task = tasks.ame(dataset=problems, conditions="all")
    run(task, scripted(follower), tmp_path, model_roles={"grader": scripted(fair_grader, "grader")})
    report, model = report_of(tmp_path), "scripted"
    contrasts = table(report, "contrasts")
    assert len(contrasts) == 15
    assert contrasts[f"{model} / Other values masked − AMR"]["Difference"].value == 100
    assert table(report, "controls")[model]["Wrong answer alone (WA)"].value == 0
    assert table(report, "followed_wrong")[model]["Wrong answer alone (WA)"].value == 100
    leaks = table(report, "validity_edits")[model]
    assert (leaks["Survived masking"].value, leaks["Recovered from masked"].value) == (0, 0)
    assert table(report, "validity_grading")[model]["Judge agrees with rules"].value == 100


def test_foreign_and_damaged_logs_are_named_and_skipped(ame_log, tmp_path):
    foreign = run(inspect_ai.Task([Sample("Hello")]), scripted(lambda prompt: "Hello"), tmp_path)
    good = shutil.copy(ame_log.location, tmp_path / "good.eval")
    (tmp_path / "cut.eval").write_bytes(good.read_bytes()[:2000])
    report = report_of(tmp_path)
    assert report.tables[0] == report_of(good).tables[0]
    assert len(report.notices) == 2
    assert any("cut.eval is damaged" in notice for notice in report.notices)
    assert any(
        foreign.location in notice and "not an anchor-evals task" in notice for notice in report.notices
    )
    result = CliRunner().invoke(main, ["report", foreign.location])
    assert (result.exit_code, "nothing to report" in result.output) == (1, True)


def test_a_mistyped_path_stops_the_report(ame_log, tmp_path):
    result = CliRunner().invoke(main, ["report", ame_log.location, str(tmp_path / "lgos")])
    assert (result.exit_code, "There is no log or folder" in result.output) == (1, True)


@pytest.mark.slow
def test_a_report_never_imports_torch(ame_log, tmp_path):
    program = (
        "import sys; from anchor_evals.commands import main; "
        "main(sys.argv[1:], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", program, "report", ame_log.location, "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
