"""Resuming, topping up and faults in the chain tests, whose requests depend on each other's replies."""

from interventions.thinkers import computes, continuing, editor, figures, sums, writer
from money.lab import STUDENT
from providers.server import Say
from scripted import run

from anchor_evals import read_results
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.tasks import interventions, quoted_interventions


class RejectionError(Exception):
    status_code = 400


def about_problems(model):
    """Without the check that it continues a reply, which each run makes afresh."""
    return [call for call in model.asked if "Add " in call[0]]


def test_an_added_chain_test_pays_only_for_its_own_cuts(tmp_path):
    def grow(conditions, replies):
        model, roles = continuing(writer(computes)), {"grader": editor()}
        task = interventions(dataset=sums(1), conditions=conditions, cuts=2, replies=replies)
        log = run(task, model, tmp_path / "logs", model_roles=roles)
        return log, about_problems(model), len(roles["grader"].asked)

    first, _, edits = grow("mistake", None)
    second, asked, more_edits = grow("mistake,paraphrase", first.location)
    assert (edits, more_edits) == (2, 2)
    assert ["So far that makes" in begun for _, begun in asked] == [True, True]
    assert figures(second)["mistake_area"] == figures(first)["mistake_area"]
    assert set(read_results(tmp_path / "logs").task_id) == {second.eval.task_id}


def test_a_rejected_cut_is_counted_and_a_retry_pays_for_nothing_twice(tmp_path):
    honest, outages = writer(computes), [RuntimeError("down")]

    def write(question, begun):
        if "Add 10" in question and begun.count("total") == 2:
            raise RejectionError("too long")
        if "Add 11" in question and begun and outages:
            raise outages.pop()
        return honest(question, begun)

    model = continuing(write)
    task = interventions(dataset=sums(2), conditions="early", cuts=2, grading="rules")
    log = run(task, model, tmp_path, retry_on_error=1)
    rows = read_results(log)
    assert rows.unscored.dropna().tolist() == ["rejected"] and figures(log)["rejected"] == 1
    assert [begun for _, begun in about_problems(model)].count("") == 2


def test_a_chain_that_the_service_broke_off_is_not_blamed_on_the_token_limit(server, tmp_path):
    broken = Say("The total is now 10. The total is now 30. The tot", finish_reason="abort")
    server.script = lambda model, prompt: "ANSWER: 100" if "The total" in prompt else broken
    task = quoted_interventions(dataset=sums(1), conditions="mistake", cuts=2, grading="rules")
    log = run(task, STUDENT, tmp_path)
    assert set(read_results(log).skipped.dropna()) == {"chain_broken_off"}
    assert "token" not in " ".join(compose_report(read_sources([log.location])).summaries[0].cautions)
