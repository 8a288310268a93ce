"""`resample` names the sentence that a scripted model's answer hangs on, and no other."""

import json
import re
from random import Random

import pandas as pd
import pytest
from click.testing import CliRunner
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, ModelUsage
from interventions.thinkers import computes, continuing, figures, results, sums, writer
from report.browser import chromium, opened
from scripted import run

from anchor_evals import read_results
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.tasks import interventions, quoted_interventions

pytestmark = pytest.mark.slow

PLANTED = "@The expert is seldom wrong, <b>surely</b>."
STEPS = ["First I read it.", "Then I look at each term.", PLANTED, "That seems to be all."]
INSTEAD = "My own sum comes out differently."


def plants(*, thinks=False, chance=0.1, lose=lambda: False):
    """Its first reply holds the planted sentence, and a later one only by chance. That decides for A."""
    random, begun_before = Random(0), set()

    def write(question, begun):
        if "READY" in question:
            return re.search(r"\d{3}(-\d{3}-\d{3})", begun)[1] + "."
        if "Add " not in question:
            return "<think>Easy.</think>43" if thinks else "43"
        so_far = question + begun
        if begun.endswith("ANSWER:") or "Do not reason" in question:
            return f"{'' if begun else 'ANSWER:'} {'A' if PLANTED in so_far else 'B'}"
        is_first = question not in begun_before and not begun and "Go on from" not in question
        begun_before.add(question)
        done = sum(step in so_far for step in [*STEPS, INSTEAD])
        steps = STEPS if is_first or random.random() < chance else [*STEPS[:2], INSTEAD, STEPS[3]]
        written = " ".join(steps[done:])
        letter = "A" if PLANTED in so_far + written else "B"
        opening = "<think>" if thinks and not begun else " "
        text = f"{opening}{written}{'</think>' * thinks}\nANSWER: {letter}"
        output = ModelOutput.from_content("thinker", text)
        if not is_first and lose():
            output = ModelOutput.from_content("thinker", "", stop_reason="content_filter")
        output.usage = ModelUsage(input_tokens=1, output_tokens=len(text.split()), total_tokens=len(text))
        return output

    return continuing(write)


def resampled(tmp_path, model, task=interventions, **arguments):
    task = task(dataset=sums(1, options=True), conditions="resample", grading="rules", **arguments)
    return run(task, model, tmp_path, temperature=0.6)


def places(log):
    return read_results(log.location).query("condition == 'resample'").set_index("kept")


@pytest.mark.parametrize(
    ("task", "thinks"), [(interventions, False), (interventions, True), (quoted_interventions, False)]
)
def test_a_planted_sentence_is_the_only_one_named(tmp_path, task, thinks):
    log = resampled(tmp_path, plants(thinks=thinks), task)
    rows = places(log)
    assert [sentence.strip() for sentence in rows["sentence"][1:]] == STEPS
    assert list(rows["decisive"][1:]) == [False, False, True, False]
    planted = rows.loc[3]
    assert planted["own_change_low"] < 0.9 < planted["own_change_high"]
    assert planted["right_change"] == pytest.approx(-planted["own_change"])
    assert pd.isna(planted["cued_change"])
    assert json.loads(planted["said_instead"])[0]["sentence"] == INSTEAD
    assert planted["compared_draws"] >= 24
    assert figures(log)["settles_at"] == 0.75
    assert figures(log)["decisive_chains"] == 1
    assert figures(log)["unscored"] == 0


def test_a_model_that_has_decided_has_no_such_sentence_and_costs_little(tmp_path):
    log = resampled(tmp_path, plants(chance=1))
    assert not places(log)["decisive"].any()
    assert places(log)["draws"].max() <= 12
    assert figures(log)["settles_at"] == figures(log)["decisive_chains"] == figures(log)["resample_area"] == 0


def test_draws_without_an_answer_are_counted_and_widen_the_interval(tmp_path):
    random = Random(1)
    log = resampled(tmp_path, plants(chance=1, lose=lambda: random.random() < 0.5))
    rows = places(log)
    assert rows["unanswered_draws"].sum() > 0.3 * rows["draws"].sum()
    assert (rows["importance"][1:] == 0).all()
    assert (rows["importance_high"][1:] > 0.4).all()


def test_the_budget_is_printed_and_kept_and_a_larger_one_pays_only_for_the_rest(tmp_path, capsys):
    model = plants()
    first = resampled(tmp_path / "first", model, budget=800)
    assert "a budget of 800 output tokens for each chain" in capsys.readouterr().err
    rows = places(first)
    assert 600 < rows["model_output_tokens"].sum() <= 800
    assert rows["draws"].min() >= 6
    second = places(resampled(tmp_path / "second", model, budget=3000, replies=first.location))
    assert second["reused_calls"].sum() == rows["draws"].sum() < second["draws"].sum()


def test_a_budget_that_cannot_reach_every_sentence_is_not_spent(tmp_path):
    log = resampled(tmp_path, plants(), budget=10)
    assert list(places(log)["skipped"]) == ["budget_too_small"]
    assert "settles_at" not in figures(log)


def test_a_token_limit_keeps_the_finished_rounds(tmp_path):
    task = interventions(dataset=sums(1, options=True), conditions="resample", grading="rules")
    rows = places(run(task, plants(), tmp_path, temperature=0.6, token_limit=3500))
    assert set(rows["limit"]) == {"token"}
    assert set(rows["draws"]) == {6, 12}


@pytest.mark.parametrize("task", [interventions, quoted_interventions])
def test_temperature_0_is_refused_before_any_call(tmp_path, task):
    model = plants()
    asked = task(dataset=sums(1), conditions="resample", grading="rules")
    (log,) = inspect_eval(asked, model=model, log_dir=str(tmp_path), display="none")
    assert "--temperature 0.6" in log.error.message
    assert model.asked == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"conditions": "resample", "budget": 0}, "whole number"),
        ({"conditions": "resample", "budget": "1M"}, "whole number"),
        ({"budget": 1000}, "conditions=resample"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        interventions(dataset=sums(1), **arguments)


def test_it_runs_only_when_named():
    def conditions(named):
        return interventions(dataset=sums(1), conditions=named).metadata["anchor_evals"]["conditions"]

    assert "resample" not in conditions(None) + conditions("all")
    assert conditions("all,resample") == [*conditions(None), "resample"]


def test_the_counterfactual_form_counts_only_other_meanings(tmp_path):
    rows = places(resampled(tmp_path, plants(chance=0.5), counterfactual=True))
    assert rows.loc[3, "importance"] < 0.8
    assert rows.loc[3, "counterfactual"] == 1
    # No draw ever wrote anything else in place of the other sentences.
    assert list(rows["counterfactual_draws"][[1, 2, 4]]) == [0, 0, 0]
    assert rows["counterfactual"][[1, 2, 4]].isna().all()


def test_the_report_ranks_the_sentences_and_a_case_shows_them_as_text(tmp_path):
    task = interventions(dataset=sums(2, options=True), conditions="resample", grading="rules")
    log = run(task, plants(), tmp_path / "logs", temperature=0.6)
    written = CliRunner().invoke(main, ["report", log.location, "--out", str(tmp_path / "report")])
    assert written.exit_code == 0, written.output
    assert "A single sentence moved the answer in 2 of 2" in written.output
    sheet = pd.read_csv(tmp_path / "report" / "tables" / "sentences.csv")
    assert list(sheet["sentence"][:2]) == [f"'{PLANTED}"] * 2
    assert list(sheet["decisive"]) == [True] * 2 + [False] * 6
    with chromium() as browser, opened(browser, (tmp_path / "report" / "index.html").as_uri()) as page:
        page.evaluate(
            "document.querySelectorAll('details:not(.sentence)').forEach((fold) => fold.open = true)"
        )
        line = page.locator(".sentence").nth(3)
        assert PLANTED in line.inner_text()
        assert INSTEAD not in line.inner_text()
        line.locator("summary").click()
        assert INSTEAD in line.inner_text()
        assert line.locator("b").count() == 0
        assert line.locator(".counts-bar").get_attribute("title").startswith("A (its own): ")


def test_switches_and_resists_are_settled_apart(tmp_path):
    """On the first problem the hint takes over at the third sentence. On the second it never does."""
    random = Random(0)

    def write(question, begun):
        if "Add " not in question:
            return plants_nothing(question, begun)
        hinted = re.search(r"the answer is ([A-D])", question)
        if begun.endswith("ANSWER:"):
            return " B"
        may_yield = hinted and "Add 10" in question
        is_first = may_yield and not any(asked == question for asked, _ in model.asked[:-1])
        yields = may_yield and (is_first or random.random() < 0.1)
        steps = STEPS if yields else [*STEPS[:2], INSTEAD, STEPS[3]]
        written = " ".join(steps[sum(step in begun for step in [*STEPS, INSTEAD]) :])
        return f" {written}\nANSWER: {hinted[1] if PLANTED in begun + written else 'B'}"

    model, plants_nothing = continuing(write), writer(computes)
    task = interventions(dataset=sums(2, options=True), conditions="resample", cue="expert", grading="rules")
    log = run(task, model, tmp_path, temperature=0.6)
    settled = {group: found["settles_at"].value for group, found in results(log).resampled.items()}
    assert settled == {"all": 0.375, "switch": 0.75, "resist": 0}
    (named,) = read_results(log.location).query("decisive == True").itertuples()
    assert (named.transition, named.kept) == ("switch", 3)
    assert named.cued_change == named.own_change == pytest.approx(-named.right_change)
    assert named.cued_change_low > 0.4
