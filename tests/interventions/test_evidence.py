"""An area rests on a chain that we saw, and on every cut of it."""

import re

import pytest
from interventions.thinkers import computes, continuing, editor, figures, results, sums, writer
from providers.server import Say, serve
from providers.test_reasoning_seen import served
from scripted import run

from anchor_evals import read_results
from anchor_evals.experiments.interventions.findings.summary import summarise
from anchor_evals.tasks import interventions, quoted_interventions

WORKING = "The total is now 10. The total is now 30.\nANSWER: 100"


@pytest.mark.parametrize(("rejected", "area"), [(None, 0.625), ("30", None)])
def test_one_rejected_paraphrase_leaves_no_area(rejected, area, tmp_path):
    """The model loses its way once it reads two reworded sentences."""

    def write(question, begun):
        return " ANSWER: 7" if begun.count("So far") > 1 else writer(computes)(question, begun)

    def paraphrase(text):
        return (
            text if rejected and rejected in text else text.replace("The total is now", "So far that makes")
        )

    task = interventions(dataset=sums(1), conditions="paraphrase", cuts=4)
    log = run(task, continuing(write), tmp_path, model_roles={"editor": editor(paraphrase=paraphrase)})
    found = results(log)
    assert figures(log).get("paraphrase_area") == area
    assert ("paraphrase" in found.curves["all"]) == (area is not None)
    is_told = "withheld for 1 chain under paraphrase" in " ".join(summarise(found).cautions)
    assert is_told == (area is None)


@pytest.mark.parametrize("name", ["openai/gpt-5", "anthropic/claude-sonnet-4-5"])
@pytest.mark.parametrize("say", [Say(WORKING, encrypted=True), Say(WORKING, thinking="I added them.")])
def test_a_chain_that_was_not_seen_is_neither_cut_nor_paid_for(name, say, tmp_path):
    with serve(lambda model, prompt: say) as server:
        log = run(quoted_interventions(dataset=sums(1), grading="rules"), served(name, server), tmp_path)
    assert sum("Add" in request["prompt"] for request in server.requests) == 1
    assert set(read_results(log).query("condition != 'chain'").skipped) == {"thinking_hidden"}
    assert not any(key.endswith("_area") for key in figures(log))
    summary = summarise(results(log))
    assert re.search("No chain could be tested.*hidden", summary.headline)
    assert "--reasoning-effort none" in " ".join(summary.cautions)
