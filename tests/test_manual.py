"""The manual's links lead somewhere, and its walkthrough runs as it is printed."""

import re
import shlex
from string import Template

import pytest
from anchoring.characters import fair_grader, follower
from cli import CHECKOUT, call
from click.testing import CliRunner
from providers.server import serve

from anchor_evals.commands import main

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
MODELS = {"MODEL": "openai-api/lab/subject", "GRADER": "openai-api/lab/grader"}


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_exists(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def blocks(language):
    page = (CHECKOUT / "docs" / "walkthrough.md").read_text(encoding="utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", page)


def test_the_walkthrough_leads_from_a_file_to_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    more = "".join(f"What is {first} plus 30?,{first + 30},exam\n" for first in range(201, 205))
    (tmp_path / "problems.csv").write_text(blocks("csv")[0] + more)

    def run(block):
        words = shlex.split(Template(block.replace("\\\n", "")).substitute(MODELS))
        if words[0] == "inspect":
            return call(*words, cwd=tmp_path, server=server)
        result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    with serve(lambda model, prompt: (follower if model == "subject" else fair_grader)(prompt)) as server:
        checked, _, priced, _, _ = map(run, blocks("bash"))
    assert "6 problems" in checked
    assert "$" in priced
    asked = [request for request in server.requests if request["model"] == "subject"]
    assert len(asked) == 6 * 4, "the pilot's replies are not paid for twice"
    table = (tmp_path / re.search(r"\\input\{(.+)\}", blocks("latex")[0])[1]).read_text()
    (line,) = (line for line in table.splitlines() if "Our model" in line)
    assert re.findall(r"\d+\.\d\d\b", line)[:4] == ["100.00", "100.00", "0.00", "0.00"]
