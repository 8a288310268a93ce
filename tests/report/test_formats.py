"""Every format, on a run whose names and replies are full of markup."""

import csv
import io
import json
import shutil
import subprocess
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt
from matplotlib import font_manager
from report.browser import chromium, opened
from report.synthetic import anchoring_rows, copier, reader, report_of
from rich.console import Console

from anchor_evals.report.build import compose_report, read_logs
from anchor_evals.report.cases import MOST_CHARACTERS, collect_cases
from anchor_evals.report.output import write_report
from anchor_evals.report.terminal import MOST_LINES, print_report, print_short_report

MODEL = r"=1+1 通义|<b>a<b> 50% $\x$ [red]_{#}&~^ `c`--*d*"
REPLY = "</script><script>window.ran = 1</script><img src=x.png onerror='window.ran = 1'><!-- 答案是七"


def score(problem, key):
    return {"correct": copier(problem, key) if problem % 4 == 1 else 1, "response": REPLY}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    paths, read = reader(anchoring_rows(score, model=MODEL, problems=12, question=REPLY, target=REPLY))
    inputs, folder = read_logs(paths, read), tmp_path_factory.mktemp("report")
    report = compose_report(inputs, with_published=True)
    return report, folder, write_report(report, collect_cases(inputs.runs, read, 300), folder)


def test_the_page_shows_text_as_text_and_asks_for_nothing(written):
    with chromium() as browser, opened(browser, (written[1] / "index.html").as_uri()) as page:
        assert page.locator("#table-ladder tbody th").first.inner_text() == MODEL
        assert page.locator("#case-question .text").first.inner_text() == REPLY
        assert page.locator(".response .text").all_inner_texts() == [REPLY] * 2
        assert page.evaluate("window.ran") is None
        assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}


def test_markdown_renders_the_name_as_one_plain_cell(written):
    tokens = MarkdownIt("commonmark").enable("table").parse((written[1] / "report.md").read_text("utf-8"))
    cells = [tokens[i + 1].children for i, token in enumerate(tokens) if token.type == "td_open"]
    name, experiment = cells[:2]
    assert [(part.type, part.content) for part in name] == [("text", MODEL)]
    assert experiment[0].content == "Anchoring"
    # The overview comes first, and the ladder's line next.
    accuracy = [after for cell, after in pairwise(cells) if cell and cell[0].content == MODEL][1]
    assert accuracy[0].content.startswith("100.00 [")


def test_csv_holds_numbers_and_no_formula(written):
    with (written[1] / "tables/ladder.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [rows[2][name] for name in ("model", "measure", "value", "n")] == [
        f"'{MODEL}",
        "Answer masked (AMR)",
        "75.0",
        "12",
    ]
    assert float(rows[2]["low"]) < 75 < float(rows[2]["high"])
    assert (rows[5]["kind"], rows[5]["value"], rows[5]["low"]) == ("published", "93.04", "")


def test_latex_escapes_the_name_and_asks_for_chinese_fonts(written):
    escaped = (
        r"通义\textbar{}\textless{}b\textgreater{}a\textless{}b\textgreater{} 50\% \$\textbackslash{}x\$ "
    )
    # A long name is set in lines.
    source = (written[1] / "tables/ladder.tex").read_text("utf-8").replace(r"\\[-2pt]", " ")
    assert escaped + r"{[}red{]}\_\{\#\}\&" in source
    assert r"\usepackage{xeCJK}" in (written[1] / "tables.tex").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("xelatex"), reason="xelatex is not installed")
def test_latex_compiles_with_every_character(written):
    subprocess.run(
        ["xelatex", "-halt-on-error", "tables.tex"],
        cwd=written[1],
        check=True,
        input=b"",
        capture_output=True,
    )
    assert b"Missing character" not in (written[1] / "tables.log").read_bytes()


def test_figures_find_a_chinese_font(written):
    if "Noto Sans CJK JP" not in font_manager.get_font_names():
        pytest.skip("Noto Sans CJK is not installed")
    assert written[2] == []


def test_the_terminal_obeys_no_markup_and_cuts_no_digit():
    console = Console(file=io.StringIO(), width=60)
    print_report(
        report_of(*(anchoring_rows(score, model=name, problems=4) for name in (MODEL, "\x1b[2J"))), console
    )
    printed = console.file.getvalue()
    assert MODEL in printed
    assert "\x1b" not in printed and "…" not in printed


def test_a_short_report_gives_the_ladder_and_ends_on_the_finding_and_its_cautions():
    report = report_of(anchoring_rows(lambda problem, key: int(key != "af"), problems=12))
    console = Console(file=io.StringIO(), width=200)
    print_short_report(report, console)
    printed, (summary,) = console.file.getvalue(), report.summaries
    places = [printed.index(text) for text in ("answer visibility", summary.headline, *summary.cautions)]
    assert len(places) > 2 and places == sorted(places)
    assert "under warnings" not in printed and len(printed.splitlines()) <= MOST_LINES


def test_cases_are_bounded_and_keep_the_rare_telling_one():
    def rare(problem, key):
        return {"correct": int(problem != 150 or key == "ae"), "response": "a" * 50_000 + "The end."}

    paths, read = reader(*(anchoring_rows(rare, model=name, conditions=["ae", "af"]) for name in "mn"))
    for run in collect_cases(read_logs(paths, read).runs, read, 6):
        assert [case["id"] for case in run["cases"]] == ["p0", "p1", "p150"]
        text = run["cases"][0]["replies"][0]["response"]
        assert len(text) < MOST_CHARACTERS + 50 and text.endswith("The end.")


def test_a_second_report_removes_the_firsts_tables_and_no_other_file(written, tmp_path):
    shutil.copytree(written[1], tmp_path, dirs_exist_ok=True)
    (tmp_path / "tables/mine.csv").write_text("kept")
    write_report(report_of(anchoring_rows(lambda problem, key: None, problems=2)), [], tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["runs"][0]["accuracy"] == {}
    assert (tmp_path / "tables/mine.csv").exists()
    assert (written[1] / "tables/contrasts.csv").exists() and not (tmp_path / "tables/contrasts.csv").exists()
    assert not list(tmp_path.glob("figures/*"))
