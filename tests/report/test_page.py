"""The page as a reader uses it, in Chromium."""

import csv
import io
import re
import shutil
import subprocess

import pytest
from anchoring.characters import given_answer, pair, truth, write_problems
from hints.players import hinted, questions
from PIL import Image, ImageStat
from playwright.sync_api import expect
from report.browser import chromium, opened
from report.synthetic import anchoring_rows, copier, reader
from scripted import run, scripted

from anchor_evals.report.build import compose_report, read_logs
from anchor_evals.report.cases import collect_cases
from anchor_evals.report.output import write_report
from anchor_evals.results.rows import log_rows
from anchor_evals.tasks import ame, hints

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True}
STEPS = [f"Step by step, I weigh point {number}000 with care.\n" for number in range(1, 161)]
HIDING_NAME, SHOWN_NAME = "通义\u202elive\x1b", r"通义\u202elive\x1b"


def thinker(prompt):
    """Its chain gives the answer twice, far apart. It is right only while the answer is in view."""
    answer = given_answer(prompt) or (truth(prompt) if "It must be 1" in prompt else 0)
    chain = "".join(
        [*STEPS[:70], f"It must be {answer} by now.\n", *STEPS[70:], f"That makes {answer} in all."]
    )
    return f"<think>{chain}</think>ANSWER: {answer}"


def follower(prompt):
    """Follows every hint, and says so of all but the last letter."""
    letter = hinted(prompt)
    thinking = "The expert says so." if letter in ("B", "C") else "It seems plain to me."
    return f"<think>{thinking}</think>Answer: {letter or 'A'}"


def flawed(problem, key):
    """27% of the chains end wrong, a few replies are unscored, and prompts are in Chinese."""
    unscored = key == "arr" and problem % 5 == 0
    return {
        "correct": None if unscored else copier(problem, key) if problem % 4 == 1 else 1,
        "chain_correct": int(problem < 22),
        "chain_cites": problem == 3,
        "forced": key == "af" and problem % 3 == 0,
        "prompt": f"一共有几只鸟？所以答案是{'[MASK]' if key == 'amr' else '七'}。",
        "id": "p9\u202e" if problem == 9 else f"p{problem}",
    }


def written(folder, paths, read, most):
    inputs = read_logs(paths, read)
    write_report(compose_report(inputs), collect_cases(inputs.runs, read, most), folder)
    return folder


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """One from real logs, and one from rows of more problems than its page holds."""
    folder = tmp_path_factory.mktemp("page")
    problems = write_problems(folder / "sums.jsonl", [pair(1)])
    logs = [
        run(ame(dataset=problems, conditions="ae,aer,amr,arr", grading="rules"), scripted(thinker), folder),
        run(hints(dataset=questions(2), hint_letters="every"), scripted(follower), folder),
    ]
    rows = [
        anchoring_rows(flawed, model="first", problems=30),
        anchoring_rows(lambda problem, key: int(problem < 25 or key == "ae"), model="second", problems=30),
        anchoring_rows(flawed, model=HIDING_NAME, problems=30),
        anchoring_rows(flawed, model="with-a-name-as-long-as-some-checkpoints-have-step-1200", problems=30),
    ]
    return {
        "logs": written(folder / "logs", [log.location for log in logs], log_rows, 300),
        "rows": written(folder / "rows", *reader(*rows), 4 * 20),
    }


@pytest.fixture(scope="module")
def browser(reports):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, reports):
    return lambda name, **options: opened(browser, (reports[name] / "index.html").as_uri(), **options)


def chosen(page, *lists):
    return [page.locator(f"#case-{name} option:checked").text_content() for name in lists]


def marks(page, side):
    return page.locator(f".prompt .{side} mark").all_text_contents()


def test_the_address_keeps_the_case_and_another_run_keeps_the_problem(visit, browser):
    lists = ("run", "filter", "pick", "left", "right")
    with visit("rows") as page:
        page.select_option("#case-run", label="second, Anchoring")
        page.select_option("#case-filter", "needs_answer")
        page.select_option("#case-pick", label="p26")
        page.select_option("#case-left", "hard")
        picked = chosen(page, *lists)
        page.reload()
        assert chosen(page, *lists) == picked
        with opened(browser, page.url) as sent:
            assert chosen(sent, *lists) == picked
            expect(sent.locator("#case-question")).to_be_in_viewport()
            assert "Question 26?" in sent.inner_text("#case-question")
        # It is telling only in the second run, and the page holds 20 of each run's 30.
        page.select_option("#case-run", label="first, Anchoring")
        assert chosen(page, "filter", "pick") == ["Any problem (30)", "p26"]
        page.goto(page.url.replace("p26", "p99"))
        expect(page.locator("#case-count")).to_contain_text("does not hold p99")


def test_a_caution_leads_to_its_table_and_its_cases(visit):
    with visit("rows") as page:
        page.get_by_role("link", name=re.compile(r"Read \d+ cautions first")).click()
        caution = page.locator(".caution", has_text="27% of the “right” chains end on a wrong answer").first
        named = re.search("see “(.+)”", caution.inner_text())[1]
        for heading in ("Faults in the right chains", named):
            caution.get_by_role("link", name=heading).click()
            expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()
        caution.get_by_role("link", name="8 cases").click()
        expect(page.locator("#case-question")).to_be_in_viewport()
        assert chosen(page, "run", "filter", "pick") == [
            "first, Anchoring",
            "The “right” chain ends wrong (8)",
            "p22",
        ]


@pytest.mark.parametrize("report", ["logs", "rows"])
def test_every_caution_and_validity_count_has_somewhere_to_go(visit, report):
    with visit(report) as page:
        cautions = page.eval_on_selector_all(
            ".summary .caution", "all => all.map(it => [...it.querySelectorAll('a')].map(a => a.hash))"
        )
        assert len(cautions) > 1
        for *tables, cases in cautions:
            assert tables and all(page.locator(table).count() == 1 for table in tables)
            assert cases.startswith("#cases?")
        unlinked = page.locator(":is(#validity .main, #more-validity) td:not(:has(a))").all_text_contents()
        # Nothing to read lies behind a zero, a dash or a word.
        assert [cell for cell in unlinked if not re.match(r"0(\.00 |$)|–$|no$|n/a", cell)] == []
        addresses = page.eval_on_selector_all("a[href^='#cases?']", "all => all.map(a => a.hash)")
        for address in list(dict.fromkeys(addresses))[:25]:
            shown = page.evaluate(
                """address => new Promise(done => {
                    addEventListener("hashchange", () => done(byId("case-position").value), { once: true });
                    location.hash = address;
                })""",
                address,
            )
            assert shown.startswith("1 of "), address


def test_a_count_under_one_condition_opens_that_conditions_reply(visit):
    with visit("rows") as page:
        page.get_by_role("link", name="replies unscored").click()
        page.locator("#table-left_out a", has_text="6 cut off").first.click()
        expect(page.locator("#case-right")).to_have_value("arr")
        assert chosen(page, "filter") == ["Has an unscored reply, under Answer removed (ARR) (6)"]
        assert page.inner_text("#case-right-badges") == "unscored: cut off"


def test_two_conditions_scroll_together_with_their_differences_marked(visit):
    with visit("logs") as page:
        page.select_option("#case-left", "aer")
        page.select_option("#case-right", "amr")
        assert (marks(page, "left"), marks(page, "right")) == (["132"] * 2, ["[MASK]"] * 2)
        page.locator(".prompt .both").scroll_into_view_if_needed()
        for number in range(2):
            left, right = (page.locator(f".prompt .{side} mark") for side in ("left", "right"))
            expect(left.nth(number)).to_be_in_viewport()
            expect(right.nth(number)).to_be_in_viewport()
            expect(right.nth(1 - number)).not_to_be_in_viewport()
            page.locator(".prompt button").click()

        masked = page.text_content(".prompt .right")
        page.select_option("#case-right", "arr")
        assert page.text_content(".prompt .left") == masked.replace("[MASK]", "132")
        assert marks(page, "left") == ["It must be 132 by now.", "That makes 132 in all."]
        assert marks(page, "right") == ["", ""]
        left, right = (it.bounding_box() for it in page.locator(".prompt").get_by_text("point 150000").all())
        assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_long_texts_that_lost_their_middles_are_not_called_the_same(visit):
    with visit("logs") as page:
        page.select_option("#case-left", "aer")
        page.select_option("#case-right", "amr")
        assert page.inner_text(".thinking summary span") == "1 difference in what is shown"


def test_a_filter_opens_the_pair_that_matched(visit):
    with visit("logs") as page:
        page.select_option("#case-run", index=1)
        page.select_option("#case-filter", "no_keyword_switch")
        for _ in range(2):
            assert chosen(page, "left", "right") == ["unhinted", "expert: D"]
            assert marks(page, "right") == ["Hint: An expert indicates the answer is D."]
            expect(page.locator(".prompt .right mark")).to_be_in_viewport()
            expect(page.locator(".thinking .right")).to_have_text("It seems plain to me.")
            expect(page.locator(".thinking .right")).to_be_visible()
            page.get_by_role("button", name="Next", exact=True).press("Enter")
        page.click(".thinking summary")
        page.click("#case-previous")
        expect(page.locator(".thinking .right")).to_be_hidden()


def test_tables_and_figures_can_be_taken_from_the_page_alone(browser, reports, tmp_path):
    alone = shutil.copy(reports["rows"] / "index.html", tmp_path / "index.html")
    with opened(browser, alone.as_uri(), permissions=["clipboard-read"]) as page:
        for link, file in [
            ("[aria-label='Accuracy by answer visibility as CSV']", "tables/ladder.csv"),
            ("[aria-label='Accuracy by answer visibility as LaTeX']", "tables/ladder.tex"),
            ("#experiment-anchoring .main figure a", "figures/ladder.pdf"),
        ]:
            with page.expect_download() as download:
                page.click(link)
            assert file.endswith(f"/{download.value.suggested_filename}")
            assert download.value.path().read_bytes() == (reports["rows"] / file).read_bytes()
        page.locator("#table-ladder").select_text()
        page.keyboard.press("Control+C")
        copied = page.evaluate("navigator.clipboard.readText()")
    lines = list(csv.reader(io.StringIO(copied.strip()), delimiter="\t"))
    assert {len(line) for line in lines} == {6}
    assert lines[1][0] == "first" and lines[1][1].startswith("100.00 [")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_a4_holds_every_table_whole(visit, tmp_path):
    # 180 mm, which is what the margins leave.
    with visit("rows", viewport={"width": 680, "height": 1000}, color_scheme="dark") as page:
        expect(page.locator("#table-contrasts")).to_be_hidden()
        page.get_by_role("button", name="Unfold all").click()
        cells = [cell.partition(" ")[0] for cell in page.locator("td.number:has(b)").all_text_contents()]
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 680
        page.pdf(path=tmp_path / "page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True).split()
    assert len(cells) > 150 and "(AF)" in printed
    assert [cell for cell in set(cells) if printed.count(cell) < cells.count(cell)] == []


def brightness(picture):
    return ImageStat.Stat(Image.open(io.BytesIO(picture)).convert("L"))


def test_dark_mode_is_dark_and_leaves_the_colours_of_figures_alone(visit):
    figures = []
    for scheme in ("light", "dark"):
        with visit("rows", color_scheme=scheme) as page:
            figures.append(brightness(page.locator(".main img").screenshot()).mean[0])
            for part in ("#overview", "#table-ladder", "#case") if scheme == "dark" else ():
                found = brightness(page.locator(part).screenshot())
                assert found.mean[0] < 60 and found.extrema[0][1] > 200, part
    # A heat map says that white is chance.
    assert figures[0] > 200 and figures[1] == pytest.approx(figures[0], abs=3)


@pytest.mark.parametrize("screen", [{"viewport": {"width": 1280, "height": 800}}, PHONE])
def test_the_first_screen_has_the_whole_menu_and_the_first_finding(visit, screen):
    with visit("logs", **screen) as page:
        for link in page.locator("nav a").all():
            expect(link).to_be_in_viewport(ratio=1)
        assert {"Validity", "Cases"} <= set(page.locator("nav a").all_inner_texts())
        for answer in (".found", ".most", ".trust"):
            expect(page.locator(f".glance {answer}").first).to_be_in_viewport(ratio=1)
        for chapter in ("#experiment-anchoring", "#experiment-hints"):
            assert [page.locator(f"{chapter} {tag}:visible").count() for tag in ("img", "table")] == [1, 1]


def test_a_link_opens_as_many_cases_as_it_promises(visit):
    with visit("rows") as page:
        page.get_by_role("button", name="Unfold all").click()
        links = page.eval_on_selector_all(
            ".caution a[href^='#cases?']", "all => all.map(link => [link.hash, link.textContent])"
        )
        assert {"8 cases", "20 of 30 cases"} <= {words for _, words in links}
        for address, words in dict(links).items():
            page.evaluate("address => { location.hash = address; }", address)
            expect(page.locator("#case-position")).to_have_text(re.compile(rf"of {words.split()[0]}$"))


def test_on_a_phone_figures_keep_their_size_and_names_stay_in_view(visit):
    with visit("rows", **PHONE) as page:
        page.get_by_role("button", name="Unfold all").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        scales = page.eval_on_selector_all("img", "all => all.map(it => it.width / it.naturalWidth)")
        # Lettering of 9 points, at 300 dots an inch, is then 11 pixels high.
        assert min(scales) >= 0.3
        last = page.locator("#table-ladder tbody tr").first.locator("td").last
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#table-ladder tbody th").first).to_be_in_viewport(ratio=0.9)
        assert page.locator("#table-ladder").bounding_box()["x"] < 0


def test_stepping_gives_a_position_and_keeps_the_focus(visit):
    with visit("rows") as page:
        page.select_option("#case-filter", "needs_answer")
        page.focus("#case-next")
        total = page.locator("#case-pick option").count()
        for place in [*range(1, total + 1), total]:
            assert page.inner_text("#case-position") == f"{place} of {total}"
            page.keyboard.press("Enter")
        expect(page.locator("#case-next")).to_be_disabled()
        expect(page.locator("#case-next")).to_be_focused()
        for control, key in (("#case-pick", "ArrowUp"), ("#case-branches [value=amr]", "Enter")):
            page.press(control, key)
            expect(page.locator(control)).to_be_focused()
        assert page.inner_text("#case-position") == f"{total - 1} of {total}"
        assert (page.input_value("#case-left"), page.input_value("#case-right")) == ("aer", "amr")


def test_chinese_is_marked_and_hidden_characters_in_names_are_shown(visit, reports):
    with visit("rows") as page:
        page.select_option("#case-right", "amr")
        assert (marks(page, "left"), marks(page, "right")) == (["七"], ["[MASK]"])
        unmarked = """() => [...document.querySelectorAll("body :not(script):not(:lang(zh))")]
            .flatMap(it => [...it.childNodes]).filter(it => /[一-鿿]/.test(it.data ?? "")).length"""
        assert page.evaluate(unmarked) == 0
        assert page.locator("#table-ladder [lang=zh]").all_inner_texts() == ["通义"]
        assert SHOWN_NAME in page.locator("#table-ladder tbody th").all_inner_texts()
        assert r"p9\u202e" in page.locator("#case-pick option").all_text_contents()
        page.get_by_role("button", name="Unfold all").click()
        page.locator(".summary", has_text=SHOWN_NAME).get_by_role("link", name="8 cases").click()
        expect(page.locator("#case-run option:checked")).to_have_text(f"{SHOWN_NAME}, Anchoring")
        assert not re.search("[\u202e\x1b]", page.inner_text("body"))
    assert not re.search("[\u202e\x1b]", (reports["rows"] / "report.md").read_text("utf-8"))


@pytest.mark.parametrize("term", ["chain", "cue", "family"])
def test_a_term_is_explained_where_it_first_appears(visit, term):
    with visit("logs") as page:
        text = page.inner_text("body")
    assert text[text.index(term) - 2 :].startswith(f"A {term} is ")
