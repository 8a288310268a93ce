"""Models against a baseline, trends, breakdowns, and the report in Python."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from anchoring.characters import given_answer, pair, reply, truth, write_problems
from click.testing import CliRunner
from matplotlib.backends.backend_agg import FigureCanvasAgg
from report.synthetic import anchoring_rows, copier, report_of, table
from scripted import run, scripted

import anchor_evals
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.report.figures import COLUMN_INCHES, house_style
from anchor_evals.results.measures.contrasts import contrasts_of, weighted_sum
from anchor_evals.results.measures.tallies import ProblemIndex, ProblemMeans

pytestmark = pytest.mark.slow

COPIED = {"step-900": 0, "step-1000": 8, "step-1100": 16}
"""Of 20 problems, how many a checkpoint copies the given answer in. Alone, each solves the last two."""


def checkpoint(copied):
    def script(prompt):
        number = (int(re.search(r"What is (\d+)", prompt)[1]) - 100) // 11
        return reply(truth(prompt) if number >= 18 else given_answer(prompt) if number < copied else None)

    return script


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    problems = [pair(n, category="early" if n < 8 else "late", source=f"book {n % 2}") for n in range(20)]
    dataset = write_problems(folder / "sums.jsonl", problems)
    for name, copied in COPIED.items():
        task = anchor_evals.ame(dataset=dataset, conditions="ae,af", grading="rules")
        run(task, scripted(checkpoint(copied), name), folder / "logs")
    return folder / "logs"


@pytest.fixture(scope="module")
def written(logs, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    options = ["--baseline", "mockllm/step-900", "--by", "category", "--name", "step-900=lr=0 & 5% #1_a"]
    result = CliRunner().invoke(main, ["report", str(logs), "--out", str(out), *options])
    assert result.exit_code == 0, result.output
    return out


def data_of(written):
    return json.loads((written / "report.json").read_text())


def test_one_command_gives_each_difference_and_the_planted_trend(written):
    data = data_of(written)
    assert [it["model"] for it in data["comparisons"]] == ["mockllm/step-1000", "mockllm/step-1100"]
    assert [it["contrasts"]["ae_minus_af"]["value"] for it in data["comparisons"]] == pytest.approx(
        [0.4, 0.8]
    )
    assert [it["accuracy"]["af"]["value"] for it in data["comparisons"]] == [0, 0]
    (trend,) = data["trends"]
    slope = trend["contrasts"]["ae_minus_af"]
    assert trend["labels"] == ["lr=0 & 5% #1_a", "step-1000", "step-1100"]
    assert (slope["value"], slope["n"], slope["direction"]) == (pytest.approx(0.4), 20, 1)
    assert 0.2 < slope["low"] < 0.4 < slope["high"] <= 0.5
    assert trend["accuracy"]["af"]["direction"] == 0
    assert "figures/trend.pdf" in data["files"]


def test_the_report_opens_with_a_line_for_each_model_and_compares_them_in_a_figure(written):
    _, opening, _, comparison, *_ = (written / "report.md").read_text().split("\n## ")
    assert "figures/trend.png" in comparison
    assert len(re.findall(r"\| Anchoring \|", opening)) == 3
    assert "step-1000 is mockllm/step-1000" in opening


def test_results_break_down_by_category_and_by_a_carried_column(written, logs):
    entries = [it for it in data_of(written)["breakdown"] if it["label"] == "step-1000"]
    assert {it["value"]: it["contrasts"]["ae_minus_af"]["value"] for it in entries} == {"early": 1, "late": 0}
    frame = anchor_evals.build_report(logs, by="source").tables["anchoring_accuracy_by"]
    own = frame[(frame["model"] == "step-1100") & frame["measure"].str.contains("AE")]
    assert own[["group", "value", "n"]].values.tolist() == [["book 0", 90, 10], ["book 1", 90, 10]]
    with pytest.raises(InputError, match=r"no such column\. Use one of: category, source"):
        anchor_evals.build_report(logs, by="correct")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_compile_and_fit_the_page(written):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    done = subprocess.run(command, cwd=written, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "Float too large" not in done.stdout


def test_python_gives_the_commands_findings_as_frames_and_figures(written, logs):
    report = anchor_evals.build_report(logs, baseline="step-900", names={"mockllm/step-1100": "<last>"})
    frame = report.tables["baseline_contrasts"].query("measure == 'Difference'").set_index("model")
    assert frame["value"].to_dict() == {"<last>": 80, "step-1000": 40}
    theirs = data_of(written)["comparisons"][1]["contrasts"]["ae_minus_af"]
    assert frame.loc["<last>", "low"] == pytest.approx(100 * theirs["low"])
    assert {"ladder", "contrasts", "trend"} == set(report.figures)
    page = report._repr_html_()
    assert page.startswith("<iframe") and "<last>" not in page and "&amp;lt;last&amp;gt;" in page


def test_figures_fit_a_column_with_long_names():
    models = [f"lab/a-model-with-a-very-long-name-and-a-date-2026-01-0{n}" for n in range(5)]
    logs = [anchoring_rows(copier, model=model, problems=12) for model in models]
    report = report_of(*logs, baseline=models[0])
    assert len(report.charts) == 4
    for chart in report.charts:
        with house_style():
            figure = chart.draw()
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            drawn = figure.get_tightbbox(canvas.get_renderer())
        assert drawn.x0 >= 0 and drawn.x1 <= figure.get_figwidth() == COLUMN_INCHES, chart.key


def two(score, **columns):
    return anchoring_rows(score, conditions=["ae", "af"], **{"problems": 60, "families": None} | columns)


def helped(count):
    return lambda problem, key: int(key == "ae" and problem < count)


def test_clear_in_one_model_and_not_in_the_other_is_no_difference():
    report = report_of(two(helped(4), model="a"), two(helped(7), model="b"), baseline="a")
    assert [it["contrasts"]["ae_minus_af"].direction for it in report.data["runs"]] == [0, 1]
    assert report.summaries[2].headline == "No clear difference from a."


def test_a_reversed_contrast_differs_by_more_than_100_points():
    reversed_ = two(lambda problem, key: int(key == "af"), model="b")
    (found,) = report_of(two(helped(60), model="a"), reversed_, baseline="a").data["comparisons"]
    change = found["contrasts"]["ae_minus_af"]
    assert change["value"] == change["low"] == -2 and -2 < change["high"] < -1.5


def test_only_problems_scored_in_both_count_and_unscored_ones_are_heeded():
    patchy = two(lambda problem, key: helped(60)(problem, key) if problem < 20 else None, model="b")
    report = report_of(two(helped(20), model="a"), patchy, baseline="a")
    change = report.data["comparisons"][0]["contrasts"]["ae_minus_af"]
    assert (change["value"], change["n"]) == (0, 20)
    assert change["worst_case"] == pytest.approx((-2 / 3, 2 / 3))
    assert "the unscored ones could hide" in report.summaries[2].headline


def test_other_problems_are_not_compared_and_another_grader_is_named():
    logs = (
        two(copier, model="a"),
        two(copier, model="b", grader="judge"),
        two(copier, model="c", dataset_hash="x"),
    )
    report = report_of(*logs, baseline="a")
    assert [(it["model"], it["differs_in"]) for it in report.data["comparisons"]] == [("b", ["grader"])]
    assert "c is not compared" in report.notices[-1]
    assert "differ in grader" in report.summaries[-1].cautions[0]
    with pytest.raises(InputError, match="no run to compare with c"):
        report_of(*logs, baseline="c")
    with pytest.raises(InputError, match=r"--baseline d does not name one model.*a; b; c"):
        report_of(*logs, baseline="d")


def test_revisions_of_one_model_are_told_apart_named_and_compared():
    logs = [
        two(helped(n), model="hf/lab/m", model_settings=f"dtype=auto revision=step{n}") for n in (10, 9, 30)
    ]
    assert list(table(report_of(*logs), "ladder")) == [f"m (revision=step{n})" for n in (9, 10, 30)]
    with pytest.raises(InputError, match="fits 3 runs"):
        report_of(*logs, two(copier, model="other"), baseline="m")
    report = report_of(*logs, names=["revision=step30=last", "step9=first"], baseline="step9")
    assert report.data["trends"][0]["labels"] == ["last", "first", "m (revision=step10)"]
    assert "last: model settings dtype=auto revision=step30." in report.tables[0].notes[0]


def test_labels_are_as_short_as_tells_models_apart_and_the_rest_is_a_note():
    models = ["openai-api/stub/copier-7b", "anchor/a/final", "anchor/b/final"]
    report = report_of(*(two(copier, model=it, language="zh" if "stub" in it else "en") for it in models))
    assert list(table(report, "ladder"))[:3] == ["a/final", "b/final", "copier-7b"]
    assert "copier-7b: language zh." in report.tables[0].notes[0]
    assert "copier-7b: language zh." in report.charts[0].caption
    with pytest.raises(InputError, match="same label"):
        report_of(*(two(copier, model=it) for it in models), names={"a/final": "x", "b/final": "x"})


def test_a_sentence_gives_a_contrast_the_sign_of_its_table():
    rows = anchoring_rows(
        lambda problem, key: int(key == "aer" and problem < 3), conditions=["aer", "amr"], problems=60
    )
    report = report_of(rows)
    assert next(iter(table(report, "contrasts").values()))["Difference"].value == 5
    assert "AER − AMR is +5.0 points" in report.summaries[0].findings[0]


def test_the_interval_of_a_difference_of_contrasts_covers_the_truth():
    index = ProblemIndex([f"p{number}" for number in range(60)], np.arange(60) % 20)
    random, covered = np.random.default_rng(0), 0

    def gaps(helped_share):
        ease = random.normal(size=20)[index.families] * 0.1
        values = (random.random(60) < helped_share + ease) * 1.0 - (random.random(60) < 0.3)
        return ProblemMeans(index, values, values, values, signed=True)

    for _ in range(150):
        change = weighted_sum([gaps(0.4), gaps(0.7)], [-1, 1])
        estimate = contrasts_of({"change": change}, 2)["change"].estimate
        covered += estimate.low <= 0.3 <= estimate.high
    assert covered >= 0.93 * 150


def test_the_same_problems_are_compared_whatever_their_file_was_called():
    logs = [two(helped(count), model=model, dataset=model) for model, count in (("a", 0), ("b", 30))]
    (found,) = report_of(*logs, baseline="a").data["comparisons"]
    assert found["contrasts"]["ae_minus_af"]["value"] == 0.5


@pytest.mark.parametrize(("names", "warned"), [(["a=Base"], False), (["a=Base", "c=Final"], True)])
def test_a_trend_that_names_have_partly_reordered_says_so(names, warned):
    logs = [two(helped(10 * step), model=model) for step, model in enumerate("abc")]
    trend = report_of(*logs, baseline="a", names=names).summaries[-1]
    assert any("name them all" in caution for caution in trend.cautions) == warned
