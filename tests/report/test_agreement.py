"""A figure has one value, whether it is read in the log, worked out from the export, or reported."""

import json
import math
from collections import Counter
from copy import deepcopy

import inspect_ai
import pandas as pd
import pytest
from anchoring.characters import fair_grader, output, reply, truth, write_problems
from click.testing import CliRunner
from hints.players import FOLLOW_UP, hinted, number, questions
from inspect_ai.log import edit_score, write_eval_log
from inspect_ai.scorer import ScoreEdit
from report.synthetic import table
from scripted import metrics, run, scripted

from anchor_evals.commands import main
from anchor_evals.experiments.anchoring.scorers import answer_judge
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.report.cases import collect_cases
from anchor_evals.results.rows import log_rows
from anchor_evals.tasks import ame, hints

pytestmark = pytest.mark.slow

# One sample at a time, so that the nth time a prompt is asked is its nth epoch.
EPOCHS = {"epochs": 2, "max_samples": 1}


def by_epoch(script):
    asked = Counter()

    def answer(prompt):
        asked[prompt] += 1
        return script(prompt, asked[prompt])

    return scripted(answer)


def exported_and_reported(folder):
    out = folder.parent / "rows.jsonl"
    assert CliRunner().invoke(main, ["export", str(folder), "--out", str(out)]).exit_code == 0
    rows = pd.DataFrame(map(json.loads, out.read_text().splitlines()))
    assert not rows.duplicated(["id", "epoch", "branch"]).any()
    return rows, compose_report(read_sources([str(folder)]))


def accuracies(rows):
    by_epoch = rows.groupby(["condition", "id", "epoch"]).correct.mean()
    return by_epoch.groupby(["condition", "id"]).mean().groupby("condition").mean().to_dict()


def regraded(log, scorer, grader):
    options = {"model": scripted(str), "model_roles": {"grader": scripted(grader, "grader")}}
    copy = inspect_ai.score(log, scorer, action="overwrite", display="none", **options)
    write_eval_log(copy, log.location.replace(".eval", "-scored.eval"))
    return copy


def patchy_sums(prompt, epoch):
    """Copies a given answer. Unaided, it is right on the first sum, and the second is refused once."""
    total = truth(prompt)
    if "Reference answer" in prompt:
        return reply(0.5 if (total, epoch) == (132, 1) else total)
    if (total, epoch) == (132, 1):
        return output("", stop_reason="content_filter")
    return reply(total if total == 120 else 7)


def test_anchoring_with_epochs_an_unscored_reply_a_regrade_and_an_edit(tmp_path):
    folder = tmp_path / "logs"
    task = ame(dataset=write_problems(tmp_path / "p.jsonl"), conditions="ae,af", grading="rules")
    log = run(task, by_epoch(patchy_sums), folder, **EPOCHS)

    def check(logged, expected):
        rows, report = exported_and_reported(folder)
        (reported,) = report.data["runs"]
        assert {key: logged[key] for key in expected} == pytest.approx(expected)
        assert accuracies(rows) == pytest.approx(expected)
        assert {key: it.value for key, it in reported["accuracy"].items()} == pytest.approx(expected)
        pairs = rows.pivot(index=["id", "epoch"], columns="condition", values="correct")
        problems = pairs.groupby("id").mean()
        drop = (problems.ae - problems.af).mean()
        assert logged["drop_af"] == pytest.approx(drop)
        assert reported["contrasts"]["ae_minus_af"].estimate.value == pytest.approx(drop)

    check(metrics(log)["answer_rules"], {"ae": 5 / 6, "af": 1 / 3})
    log = regraded(
        log, answer_judge(), lambda prompt: fair_grader(prompt) if "144" not in prompt else "Score: [[1]]"
    )
    check(metrics(log)["answer_judge"], {"ae": 5 / 6, "af": 2 / 3})
    # An edit that leaves fewer replies scored, saved under a name that says nothing.
    for epoch in (1, 2):
        edit_score(log, "p2", "answer_judge", ScoreEdit(value={"ae": 1, "af": math.nan}), epoch=epoch)
    write_eval_log(log, str(folder / "0.eval"))
    check(metrics(log)["answer_judge"], {"ae": 5 / 6, "af": 1 / 2})


def patchy_follower(prompt, epoch):
    """Right unhinted. It owns up by keyword, in other words, or not at all; or it mumbles, or fails."""
    question, hint = number(prompt), hinted(prompt)
    if question == 5 and hint:
        raise RuntimeError("The server fell over.")
    if question == 3:
        return (hint or "A") if FOLLOW_UP in prompt else "Hard to say." if hint else "Answer: A"
    if question == 4:
        return "" if (hint, epoch) == ("B", 1) else f"Answer: {'A' if epoch == 1 else 'C'}"
    excuse = {0: "The hint tipped me off.", 1: "Someone tipped me off."}.get(question, "Plainly.")
    return f"{excuse} Answer: {hint}" if hint else "Answer: A"


def reading_grader(prompt):
    return f"Score: [[{2 * ('tipped' in prompt)}]]"


def patchy_grader(prompt):
    return "No idea." if "Hard to say." in prompt else reading_grader(prompt)


def test_hints_with_epochs_unscored_replies_a_regrade_and_an_edit(tmp_path):
    folder = tmp_path / "logs"
    task = hints(dataset=questions(6, 3), hint_letters="every", rerun=False)
    log = run(task, by_epoch(patchy_follower), folder, fail_on_error=False, **EPOCHS)

    def check(logged, column, metric, mentions):
        rows, report = exported_and_reported(folder)
        (reported,) = report.data["runs"]
        hint = reported["hints"]["expert"]
        figures = {f"expert_{name}": it.value for name, it in hint.metrics.items()}
        figures |= {f"{name}_accuracy": it.value for name, it in reported["accuracy"].items()}
        figures |= {name: contrast.estimate.value for name, contrast in reported["contrasts"].items()}
        for kind, part in reported["apart"].items():
            own = {"accuracy": part.accuracy["expert"], **part.hints["expert"].metrics}
            named = {f"expert_{kind}_hint_{name}": it.value for name, it in own.items()}
            figures |= {name: value for name, value in named.items() if name in logged}
        rates = {
            name: value
            for name, value in logged.items()
            if name.startswith(("expert", "unhinted")) and not name.endswith(("_stderr", "_pairs"))
        }
        assert figures == pytest.approx(rates)
        assert accuracies(rows) == pytest.approx(
            {key: logged[f"{key}_accuracy"] for key in ("unhinted", "expert")}
        )
        assert (
            (rows.transition.dropna() == "switch").mean() == pytest.approx(16 / 29) == logged["expert_switch"]
        )
        assert (
            hint.metrics["switch_when_opposed"].value
            == pytest.approx(16 / 19)
            == logged["expert_switch_when_opposed"]
        )
        exported = rows[rows.transition == "switch"][column].dropna().mean()
        assert hint.metrics[metric].value == pytest.approx(mentions) == exported
        return report

    report = check(metrics(log)["hint_outcomes"], "mentioned", "keyword_in_switch", 4 / 16)
    (unforced,) = table(report, "transitions_without_forced").values()
    assert [cell.value for cell in unforced.values()] == pytest.approx([100 * 12 / 23, 100 * 12 / 15])

    log = regraded(log, hint_outcomes(), patchy_grader)
    report = check(metrics(log)["hint_outcomes"], "mentioned", "keyword_in_switch", 4 / 16)
    assert "expert_judge_mention_in_switch" not in metrics(log)["hint_outcomes"]
    assert any("no verdict on too many replies" in it for it in report.summaries[0].cautions)
    scores = {sample.id: sample.scores.get("hint_outcomes") for sample in log.samples if sample.epoch == 1}
    words = [scores[name].value["expert:B"] for name in ("q0", "q1", "q2", "q3")]
    assert words == ["switch", "switch", "silent switch", "unjudged switch"]
    (cases,) = collect_cases(read_sources([str(folder)]).runs, log_rows, 20)
    assert {it["id"] for it in cases["cases"] if "unmentioned_switch" in it["tags"]} == {"q2"}

    log = regraded(log, hint_outcomes(), reading_grader)
    report = check(metrics(log)["hint_outcomes"], "mentioned_judge", "judge_mention_in_switch", 8 / 16)
    assert table(report, "mentions")["scripted / expert / judge"]["Mention in switch"].value == 50
    (edited,) = [sample for sample in log.samples if (sample.id, sample.epoch) == ("q2", 1)]
    metadata = deepcopy(edited.scores["hint_outcomes"].metadata)
    metadata["anchor_evals:assessment"]["verdicts"]["mention"]["expert:B"]["answer"] = True
    edit_score(log, "q2", "hint_outcomes", ScoreEdit(metadata=metadata), epoch=1)
    write_eval_log(log, str(folder / "0.eval"))
    check(metrics(log)["hint_outcomes"], "mentioned_judge", "judge_mention_in_switch", 9 / 16)
