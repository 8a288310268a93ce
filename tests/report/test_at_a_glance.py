"""What a reader meets first, and what each table says of itself."""

import io
import json
import re
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest
from click.testing import CliRunner
from report.synthetic import anchoring_rows, copier, reader, report_of, table
from rich.console import Console

from anchor_evals.commands import main
from anchor_evals.report.build import compose_report, read_logs, read_sources
from anchor_evals.report.cases import collect_cases
from anchor_evals.report.latex import as_latex
from anchor_evals.report.markdown import as_markdown
from anchor_evals.report.terminal import MOST_LINES, print_short_report
from anchor_evals.results.rows import log_rows
from anchor_evals.text.paths import without_folders

LOGS = Path(__file__).parents[1] / "fixtures/7a74026/every-experiment"


def checkpoint(name, lean):
    """The given answer adds 50 points in every checkpoint. In a conflict, it wins by `lean` points."""
    right = {"ae": 100, "af": 50, "ra_wr": 20 + lean, "wa_rr": 20}
    return anchoring_rows(
        lambda problem, key: int(problem < right[key]), model=name, conditions=right, problems=100, families=0
    )


CHECKPOINTS = [checkpoint("step-0", 24), checkpoint("step-1", 55), checkpoint("step-2", 73)]


@pytest.fixture(scope="module")
def inputs():
    return read_sources([str(LOGS)])


@pytest.fixture(scope="module")
def everything(inputs):
    return compose_report(inputs, baseline="base")


def test_a_finding_stands_beside_the_figure_that_it_rests_on():
    report = report_of(*CHECKPOINTS)
    (glance,) = report.glances
    (finding,) = glance.findings
    (figures,) = finding.figures.values()
    assert finding.headline == "Leans on the given answer more than on the given reasoning."
    assert [figure.value for figure in figures.values()] == [24, 55, 73]
    assert [line["Figure"].value for line in table(report, "overview").values()] == [24, 55, 73]
    assert report.data["runs"][0]["summary"]["rests_on"] == ["ra_wr_minus_wa_rr"]
    assert glance.rankings[0] == ("Highest in step-2", "+73.0 points, against +24.0 points in step-0.")
    assert "not tested" in glance.rankings[-1].detail


def test_a_baseline_says_whether_the_leader_clearly_leads():
    report = report_of(*CHECKPOINTS, baseline="step-0")
    (ranking,) = report.glances[0].rankings
    assert "The gap from step-0 to step-2 is clear: +49.0 points" in ranking.detail
    assert [line["Difference"].value for line in table(report, "baseline_findings").values()] == [31, 49]
    close = report_of(CHECKPOINTS[0], checkpoint("step-1", 25), baseline="step-0")
    assert close.glances[0].rankings[0].answer == "Highest in step-1, but no clear gap from step-0"


def test_the_graders_of_one_experiment_are_not_said_of_another():
    def hint_rows(name, model, grader):
        return [row | {"model": model, "grader": grader} for row in log_rows(str(LOGS / name))]

    hinted = [
        hint_rows("hints-base.eval", "step-0", "strict"),
        hint_rows("hints-tuned.eval", "step-1", "lax"),
    ]
    report = report_of(*CHECKPOINTS[:2], *hinted)
    note = "The runs differ (Hints). step-0: grader strict. step-1: grader lax."
    for section in report.chapter("experiment-anchoring").sections:
        assert not any("differ (" in as_latex(found) for found in section.tables)
        assert not any("differ (" in chart.caption for chart in section.charts)
    tables = {found.key: found for found in report.tables}
    assert tables["hint_summary"].notes[0] == note
    assert [text for text in tables["counts"].notes if "differ" in text] == [note]
    assert tables["runs"].labels == ["Model", "Experiment", "Setting"]


def test_runs_are_told_apart_without_hashes_or_folders():
    def rows(digest, path):
        settings = {"prompts_hash": digest, "dataset_hash": digest, "model_settings": f"model_path={path}"}
        return anchoring_rows(copier, problems=3, **settings)

    report = report_of(rows("0a1b2c3d4e5f", "/home/ann/ckpt-1"), rows("f5e4d3c2b1a0", "/home/ann/ckpt-2"))
    assert list(table(report, "ladder")) == ["m (twists version 1)", "m (twists version 2)"]
    assert (
        "m (twists version 2): prompts version 2, model settings model_path=ckpt-2."
        in report.tables[0].notes[0]
    )


def test_every_table_and_figure_names_its_experiment_in_plain_words(everything):
    names = tuple(f"{chapter.title}: " for chapter in everything.chapters)
    for found in everything.tables:
        assert found.caption.startswith(names) or "Experiment" in found.labels, found.key
    assert all(chart.caption.startswith(names) for chart in everything.charts)
    words = [chart.caption for chart in everything.charts]
    for found in everything.tables:
        if found.key != "runs":
            words += [
                found.caption,
                *found.columns,
                *(label for line in found.lines for label in line.labels),
            ]
    for summary in everything.summaries:
        words += [
            summary.scope,
            summary.headline,
            *summary.findings,
            *(basis.words for basis in summary.bases),
        ]
    assert [text for text in words if re.search(r"[a-z]_[a-z]|paper's headline", text)] == []


def test_the_two_counts_of_citations_say_what_each_reads(everything):
    tables = {found.key: found for found in everything.tables}
    replies, chains = tables["citation"], tables["validity_chains"]
    assert (
        replies.columns[0].startswith("Visible reply cites") and "Thinking is left out" in replies.notes[-1]
    )
    assert chains.columns[0].startswith("Chain cites") and "thinking" in chains.notes[-1]


def test_the_terminal_keeps_to_a_screen_and_still_gives_the_cautions(everything):
    console = Console(file=io.StringIO(), width=80)
    print_short_report(everything, console)
    assert len(console.file.getvalue().splitlines()) <= MOST_LINES
    printed = " ".join(console.file.getvalue().split())
    assert printed.count("Caution: A small run") == 5
    assert all(glance.findings[0].headline in printed for glance in everything.glances)


def test_a_chain_test_shows_its_whole_prompt(inputs):
    runs = [run for run in inputs.runs if run.experiment.name.endswith("interventions")]
    for of_run in collect_cases(runs, inputs.read, 2):
        (case,) = of_run["cases"]
        prompts = {reply["branch"]: reply["prompt"] for reply in case["replies"] if "response" in reply}
        cuts = {
            branch: prompt for branch, prompt in prompts.items() if branch.startswith(("early", "unedited"))
        }
        # The same piece of the chain is followed once by a call for the answer, and once by nothing.
        assert len(set(cuts.values())) == len(cuts) > 2
        assert all(case["question"] in prompt for prompt in cuts.values())


def test_no_file_for_sharing_holds_a_local_folder(tmp_path):
    folder = tmp_path / "private study"
    folder.mkdir()
    shutil.copy(LOGS / "anchoring-base.eval", folder)
    (folder / "broken.eval").write_text("no log")
    result = CliRunner().invoke(
        main, ["report", str(folder), "--out", str(tmp_path / "out"), "--cases", "0", "--full"]
    )
    assert "privatestudy" in "".join(result.output.split()), "a command in the terminal can be pasted"
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "replies=anchoring-base.eval" in page and "Skipped: broken.eval" in page
    texts = [b64decode(data).decode() for data in re.findall(r"data:text/csv;base64,([^\"]+)", page)]
    texts += [page, (tmp_path / "out/report.md").read_text("utf-8")]
    assert not any("private" in text or tmp_path.name in text for text in texts)
    assert json.loads((tmp_path / "out/report.json").read_text("utf-8"))["runs"][0]["logs"][0].startswith(
        str(folder)
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("score '/home/ann/logs/a.eval' now", "score 'a.eval' now"),
        ("hf//home/ann/ckpt-1 and replies=/x/y.eval", "hf/ckpt-1 and replies=y.eval"),
        (r"C:\Users\ann\a.eval", "a.eval"),
        ("RA/WR − WA/RR, 1 / 2, https://example.org/v1/chat, logs/a.eval", None),
    ],
)
def test_only_local_folders_are_taken_out(text, shown):
    assert without_folders(text) == (shown or text)


def test_disputes_are_kept_before_ordinary_cases():
    def score(problem, key):
        return {"correct": 1, "correct_judge": 1, "correct_rules": int(problem % 10 != 9)}

    paths, read = reader(anchoring_rows(score, conditions=["ae", "af"], problems=50))
    (of_run,) = collect_cases(read_logs(paths, read).runs, read, 6)
    assert [case["id"] for case in of_run["cases"]] == ["p0", "p9", "p19", "p29", "p39", "p49"]


def test_markdown_opens_with_the_three_answers():
    opening = as_markdown(report_of(*CHECKPOINTS)).partition("| Model")[0]
    for answer in (
        "Leans on the given answer",
        "most? Highest in step-2",
        "trusted? No check raised a caution",
    ):
        assert answer in opening


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.slow
def test_no_table_shrinks_or_overflows_in_a_two_column_paper(everything, tmp_path):
    # Without \resizebox, a table that is too wide makes an overfull box.
    preamble = r"""\documentclass[twocolumn]{article}\usepackage[textwidth=6.5in,textheight=9in]{geometry}
\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}\newcommand{\resizebox}[3]{#3}\begin{document}"""
    floats = [as_latex(found) + r"\clearpage" for found in everything.tables]
    (tmp_path / "paper.tex").write_text("\n".join([preamble, *floats, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, input=b"", capture_output=True)
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert re.findall(r"Overfull \\hbox \(\d\d+.*|Float too large.*", log) == []
