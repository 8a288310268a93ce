"""`inspect score` gives the metrics that the run itself would have."""

import inspect_ai
import pytest
from anchoring.characters import output, reply, truth
from cli import CHECKOUT, call
from inspect_ai import Epochs
from inspect_ai.log import read_eval_log
from money.lab import ROLES, STUDENT, calls, problems
from scripted import metrics, run, scripted

from anchor_evals.experiments.anchoring.scorers import answer_rules
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.tasks import answer_free, hints


@pytest.mark.parametrize("action", ["append", "overwrite"])
def test_at_least_counts_no_unscored_epoch_as_a_miss(action, tmp_path):
    cut_off = output("First", stop_reason="max_tokens")
    left = {120: [reply(120)] * 3, 132: [reply(132), cut_off, cut_off.model_copy(deep=True)]}
    model = scripted(lambda prompt: left[truth(prompt)].pop())
    task = answer_free(dataset=problems(tmp_path, 2), grading="rules", force_answer=False)
    log = run(task, model, tmp_path, epochs=Epochs(3, ["at_least_2", "at_least_1", "mean"]))
    scored = inspect_ai.score(log, answer_rules(), model=model, action=action, display="none")
    assert [score.metrics["accuracy"].value for score in scored.results.scores[-3:]] == [1, 1, 1]
    assert len(model.prompts) == 6


@pytest.mark.parametrize("names_its_scores", [True, False])
@pytest.mark.parametrize(
    ("task", "scorer", "metric"),
    [(answer_free, answer_rules, "accuracy"), (hints, hint_outcomes, "unhinted_accuracy")],
)
def test_appended_metrics_are_of_every_sample(task, scorer, metric, names_its_scores, tmp_path):
    def script(prompt):
        if truth(prompt) == 120:
            raise RuntimeError("down")
        return "The answer is B."

    model, arguments = scripted(script), {"grading": "rules"} if task is answer_free else {}
    dataset = problems(tmp_path, 3, choices=["120", "132", "144"])
    log = run(task(dataset=dataset, **arguments), model, tmp_path, fail_on_error=False)
    if not names_its_scores:  # As older releases wrote it.
        for logged in log.eval.scorers:
            logged.score_name = None
    scored = inspect_ai.score(log, scorer(), model=model, action="append", display="none")
    assert scored.results.scores[-1].metrics[metric].value == 0.5


@pytest.mark.slow
@pytest.mark.parametrize("task", ["anchor_evals/ame", "tasks/hints.py"])
def test_a_logs_own_scorers_are_found(task, server, tmp_path, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    server.script = lambda model, prompt: "ANSWER: A" if model == "student" else "Score: [[1]]"
    dataset = problems(tmp_path, 1, **({"choices": ["120", "80"]} if "hints" in task else {}))
    (log,) = inspect_ai.eval(
        task, model=STUDENT, model_roles=ROLES, task_args={"dataset": dataset}, display="none"
    )
    calls(server)
    call(
        "inspect", "score", log.location, "--action", "overwrite", "--overwrite", cwd=CHECKOUT, server=server
    )
    assert calls(server)["student"] == 0
    assert repr(metrics(read_eval_log(log.location))) == repr(metrics(log))
