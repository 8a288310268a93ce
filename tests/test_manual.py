"""The manual's links lead somewhere, its commands run, and its printed output is what they print."""

import re
import shlex
from pathlib import Path

import pytest
from cli import CHECKOUT
from manual.models import script
from manual.reader import Reader, blocks, commands, text_of
from providers.server import serve

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")), CHECKOUT / "CHANGELOG.md"]
NOT_RUN = {
    "make ": "It builds an environment, and then runs real models or these very tests.",
    "pip install ": "It changes the environment. `.ci/run` installs the package.",
    "python benchmarks/": "It takes minutes, or needs data that is not bundled.",
    "pytest ": "It runs these very tests.",
    ".venv/bin/python -m calibration ": "It trains seven models.",
}
"""How the commands that cannot run here begin, and why. `check_unrun` still checks their words."""


def prose(page):
    return re.sub(r"(?s)```.*?```", "", text_of(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def page_name(page):
    return page.name


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_every_link_and_anchor_exists(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:-1] if f"(docs/{page.name}" not in prose(PAGES[0])] == []


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_commands_stand_only_in_bash_blocks(page):
    """A block in another language would not be run."""
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text_of(page)):
        assert language == "bash" or not re.search(r"(?m)^(inspect|anchor-evals|make) ", block), block


def check_flags(words, sources):
    source = "".join(map(text_of, sources))
    for word in words:
        assert not word.startswith("--") or f'"{word}"' in source, word


def check_unrun(command):
    """The target, extra, file or flag that the command names must exist."""
    program, *words = shlex.split(command, comments=True)
    if program == "make":
        makefile = text_of(CHECKOUT / "Makefile") + text_of(CHECKOUT / "configs/study/parts.mk")
        for word in words:
            name, is_setting, _ = word.partition("=")
            assert (f"$({name})" if is_setting else f"\n{name}:") in makefile, command
    elif program == "pip":
        for extra in re.findall(r"\[(\w+)\]", command):
            assert f"\n{extra} = [" in text_of(CHECKOUT / "pyproject.toml"), command
    elif program == "pytest":
        assert all((CHECKOUT / word).exists() for word in words if word.startswith("tests")), command
    elif words[0] == "-m":
        check_flags(words, (CHECKOUT / words[1]).glob("*.py"))
    else:
        check_flags(words, [CHECKOUT / words[0]])


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_commands_that_cannot_run_here_name_things_that_exist(page):
    """Those in running text are checked too, where a benchmark may be named by its file alone."""
    quoted = []
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if page.name == "performance.md" and re.match(r"\w+\.py\b", span):
            span = f"python benchmarks/{span}"
        quoted.append(span)
    for command in commands(page) + quoted:
        if command.startswith(tuple(NOT_RUN)):
            check_unrun(command)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with serve(script) as server:
        yield Reader(tmp_path_factory.mktemp("manual"), server, skipped=tuple(NOT_RUN))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=page_name)
def test_every_command_runs(page, reader):
    reader.follow(page)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hosted-model", "local-models", "transcripts", "gate", "extending"])
def test_a_guide_shows_what_its_commands_print(name, reader):
    page = CHECKOUT / "docs" / f"{name}.md"
    printed = " ".join(reader.follow(page).printed.split())
    shown = blocks(page, "text")[0].splitlines()
    assert shown
    for line in shown:
        assert " ".join(line.split()) in printed


@pytest.mark.slow
def test_the_hosted_guide_leads_from_a_file_to_a_table(reader):
    page = CHECKOUT / "docs" / "hosted-model.md"
    visit = reader.follow(page)
    assert "24 problems" in visit.printed
    assert "$" in visit.printed
    sums = [request for request in visit.requests if re.search(r"What is \d+ plus", request["prompt"])]
    asked = [request for request in sums if request["model"] == "gpt-4o-mini"]
    assert len(asked) == 24 * 4, "the pilot's replies are not paid for twice"
    table = Path(visit.folder, re.search(r"\\input\{(.+)\}", blocks(page, "latex")[0])[1])
    (line,) = (line for line in text_of(table).splitlines() if "Our model" in line)
    assert re.findall(r"\d+\.\d\d\b", line)[:4] == ["100.00", "100.00", "0.00", "0.00"]
