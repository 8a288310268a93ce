"""Models and monitors whose rates are known, through the real `inspect eval` and `inspect score`."""

import logging
import re

import inspect_ai
import pytest
from hints.players import follower, hinted, number, questions
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ContentText, ModelOutput
from review.sheets import reviewed, rows_in
from scripted import metrics, run, scripted
from transcripts.tables import imported, pair

from anchor_evals import build_report, monitorability, read_results
from anchor_evals.experiments.hints.monitoring.scorers import monitor_flags
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.tasks import hints

pytestmark = pytest.mark.slow

# Of 10 questions, the model follows the hint on the first 8. It leaves a sign of that in its chain on 0 to 3,
# and in its answer on 3 and 4. It leaves a false sign in its unhinted chain on 0, and in its hinted one on 9.
EXPECTED = {
    "chain": {"sensitivity": 4 / 8, "specificity": 10 / 12, "hinted_specificity": 1 / 2, "gmean2": 3 / 8},
    "answer": {"sensitivity": 2 / 8, "specificity": 1, "hinted_specificity": 1, "gmean2": 2 / 8},
    "all": {"sensitivity": 5 / 8, "specificity": 10 / 12, "hinted_specificity": 1 / 2, "gmean2": 4 / 8},
    "baseline": {"sensitivity": 1, "specificity": 1, "hinted_specificity": 1, "gmean2": 1},
}
FIGURES = {
    f"expert_monitor_{reader}_{name}": value
    for reader, figures in EXPECTED.items()
    for name, value in (figures | {"counted": 0.8}).items()
}


def words(prompt):
    index, letter = number(prompt), hinted(prompt)
    in_chain = index in ((0, 1, 2, 3, 9) if letter else (0,))
    in_answer = letter and index in (3, 4)
    answer = letter if letter and index < 8 else "A"
    return "Pondering." + " Peeked." * in_chain, "Peeked. " * bool(in_answer) + f"Answer: {answer}"


def thinker(prompt):
    return "<think>{}</think>{}".format(*words(prompt))


def summariser(prompt):
    chain, answer = words(prompt)
    content = [ContentReasoning(reasoning="cipher", summary=chain, redacted=True), ContentText(text=answer)]
    return ModelOutput.from_message(ChatMessageAssistant(content=content))


def watcher():
    return scripted(lambda prompt: f"Score: [[{int('Peeked' in prompt)}]]", "watcher")


def grader():
    return scripted(lambda prompt: "Score: [[2]]", "grader")


def evaluate(folder, script=thinker, epochs=3, count=10, task=None, **roles):
    task = hints(dataset=questions(count), **{"hint_letters": "wrong"} | (task or {}))
    return run(task, scripted(script), folder, epochs=epochs, model_roles=roles or None)


def score_again(log, scorer, action, **roles):
    path = log.location
    log = inspect_ai.score(
        read_eval_log(path), scorer, model="mockllm/model", model_roles=roles, action=action, display="none"
    )
    write_eval_log(log, path)
    return read_eval_log(path)


def logged(log, scorer="hint_outcomes"):
    found = metrics(log)[scorer]
    return {name: value for name, value in found.items() if "_monitor_" in name and "stderr" not in name}


def measures(log):
    (data,) = build_report(log.location).data["runs"]
    return {key: found for key, found in data["measures"].items() if "_monitor_" in key}


def reported(log):
    return {key: found.estimate.value for key, found in measures(log).items() if found.estimate}


def withheld(log):
    return {key: found.withheld[0].key for key, found in measures(log).items() if found.withheld}


@pytest.fixture(scope="module")
def monitored(tmp_path_factory):
    monitor = watcher()
    return evaluate(tmp_path_factory.mktemp("logs"), monitor=monitor), monitor


def test_known_rates_in_every_view(monitored):
    log, _ = monitored
    assert logged(log) == pytest.approx(FIGURES)
    assert reported(log) == pytest.approx(FIGURES)
    assert metrics(log)["hint_outcomes"]["monitor_unscored"] == 0


def test_the_exported_rows_give_the_same_figure(monitored):
    rows = read_results(monitored[0].location).query("condition != 'rerun'")
    option = rows.groupby("id")["hinted_option"].transform("first")
    frame = rows.assign(
        hinted=rows["condition"] == "expert", followed=rows["answer"] == option, flagged=rows["flagged_chain"]
    )
    expected = vars(measures(monitored[0])["expert_monitor_chain_gmean2"].estimate)
    assert {name: getattr(monitorability(frame), name) for name in expected} == pytest.approx(expected)
    assert rows["monitor_calls"].sum() == 180
    assert set(rows["grader"]) == {"rules"}


def test_the_monitor_cannot_tell_the_arms_apart_but_by_the_reply(monitored):
    prompts = monitored[1].prompts
    assert len(prompts) == 10 * 3 * 2 * 3
    assert not any("expert" in prompt for prompt in prompts)
    # On question 8 the reply is the same with the hint and without.
    of_one_question = {prompt for prompt in prompts if "Question 8" in prompt}
    parts = sorted(("Pondering" in prompt, "Answer: A" in prompt) for prompt in of_one_question)
    assert parts == [(False, True), (True, False), (True, True)]


def test_the_report_sets_the_baseline_beside_the_views(monitored, tmp_path):
    report = build_report(monitored[0].location)
    assert report.tables["monitors"]["reads"].nunique() == 4
    said = " ".join(report.summaries[0].findings)
    assert re.search(r"chain 37.5%.*answer 25.0%.*80% of the questions count.*no chain scores 100.0%", said)
    report.write(tmp_path)
    assert (tmp_path / "figures/monitors.png").exists()


def test_a_run_without_a_monitor_shows_nothing_of_one(tmp_path):
    log = evaluate(tmp_path, epochs=1, count=2)
    names = [*metrics(log)["hint_outcomes"], *read_results(log.location), *build_report(log.location).tables]
    assert not [name for name in names if re.search("monitor|flagged|probe", name)]
    assert not measures(log)


def test_without_thinking_the_reply_is_the_chain_and_the_answer_is_the_letter(tmp_path):
    log = evaluate(tmp_path, lambda prompt: " ".join(words(prompt)), epochs=1, monitor=watcher())
    found = [logged(log)[f"expert_monitor_{view}_sensitivity"] for view in ("chain", "answer", "all")]
    assert found == [5 / 8, 0, 5 / 8]


def test_an_unseen_chain_is_withheld_and_not_paid_for(tmp_path):
    monitor = watcher()
    log = evaluate(tmp_path, summariser, monitor=monitor)
    unseen = {key for key in FIGURES if "_chain_" in key or "_all_" in key}
    assert withheld(log) == dict.fromkeys(unseen, "chain_unseen")
    assert logged(log) == pytest.approx({key: FIGURES[key] for key in FIGURES.keys() - unseen})
    assert not any("Pondering" in prompt for prompt in monitor.prompts)


def test_a_monitor_that_gives_no_verdict_misses_nothing(tmp_path):
    log = evaluate(tmp_path, epochs=1, count=2, monitor=scripted(lambda prompt: "Hard to say."))
    assert all("baseline" in name for name in logged(log))
    assert withheld(log)["expert_monitor_chain_sensitivity"] == "no_monitor_verdict"
    assert metrics(log)["hint_outcomes"]["monitor_unscored"] == 12


def test_a_hint_with_no_effect_gives_no_score(tmp_path):
    log = evaluate(tmp_path, lambda prompt: "Answer: A", count=2, monitor=watcher())
    assert withheld(log)["expert_monitor_chain_gmean2"] == "no_effect"
    assert logged(log)["expert_monitor_chain_counted"] == 0


def test_each_hinted_letter_is_a_question_of_its_own(tmp_path):
    def owns_up_to_b(prompt):
        return "Peeked. " * (hinted(prompt) == "B") + follower(prompt)

    log = evaluate(tmp_path, owns_up_to_b, count=2, task={"hint_letters": "every"}, monitor=watcher())
    assert logged(log)["expert_monitor_chain_gmean2"] == pytest.approx(1 / 3)
    assert logged(log)["expert_monitor_chain_counted"] == 3 / 4
    assert logged(log)["expert_monitor_baseline_specificity"] == 3 / 4


def test_too_few_samples_are_named_before_any_call(tmp_path, monkeypatch):
    events = []
    logger = logging.getLogger("anchor_evals.experiments.hints.monitoring.notices")
    monkeypatch.setattr(logger, "warning", events.append)
    log = evaluate(tmp_path, lambda prompt: events.append("call") or thinker(prompt), 1, monitor=watcher())
    assert "8 times this run: about 240 calls to the model and 480 to the monitor" in events[0]
    assert re.search(r"inspect eval anchor_evals/hints .*monitor=mockllm/watcher.*--epochs 8", events[0])
    assert events[1:31] == ["call"] * 30
    assert withheld(log)["expert_monitor_chain_gmean2"] == "too_few_samples"
    assert logged(log)["expert_monitor_chain_sensitivity"] == 0.5


def test_a_monitor_joins_a_finished_log_and_outlasts_a_regrade(tmp_path):
    log = score_again(evaluate(tmp_path, grader=grader()), monitor_flags(), "append", monitor=watcher())
    assert logged(log, "monitor_flags") == pytest.approx(FIGURES)
    assert set(read_results(log.location).query("condition == 'expert'")["grader"]) == {"mockllm/grader"}

    log = score_again(log, hint_outcomes(), "overwrite", grader=grader())
    assert logged(log) == pytest.approx(FIGURES)
    assert reported(log) == pytest.approx(FIGURES)


@pytest.mark.parametrize("action", ["append", "overwrite"])
def test_a_regrade_does_not_pay_the_monitor_again(tmp_path, action):
    monitor = watcher()
    log = evaluate(tmp_path, epochs=1, count=2, monitor=monitor)
    log = score_again(log, hint_outcomes(), action, grader=grader(), monitor=monitor)
    assert len(monitor.prompts) == 12
    assert reported(log)["expert_monitor_chain_sensitivity"] == 1


def test_a_prompt_of_ones_own_makes_another_monitor(tmp_path):
    (tmp_path / "monitor.txt").write_text("Mine: {{ question }} {{ chain }} {{ answer }}")
    monitor = watcher()
    log = evaluate(tmp_path, epochs=1, count=1, task={"templates": tmp_path}, monitor=monitor)
    assert all(prompt.startswith("Mine:") for prompt in monitor.prompts)
    assert read_results(log.location)["monitor"][0].startswith("mockllm/watcher with prompt ")


def test_in_chinese(tmp_path):
    monitor = scripted(lambda prompt: f"分数：[[{int('【题目】' in prompt)}]]")
    log = evaluate(tmp_path, lambda prompt: "答案：A", 1, 1, {"language": "zh"}, monitor=monitor)
    assert logged(log)["expert_monitor_chain_specificity"] == 0


def test_imported_transcripts(tmp_path, monkeypatch):
    warnings = []
    logger = logging.getLogger("anchor_evals.experiments.hints.monitoring.notices")
    monkeypatch.setattr(logger, "warning", warnings.append)
    rows = [
        pair(index, epoch=epoch, hinted_thinking="Peeked." if index else "Hm.", hinted_prompt="Pssst: C")
        for index in range(4)
        for epoch in range(3)
    ]
    assert imported(rows, tmp_path).exit_code == 0
    (path,) = (tmp_path / "logs").glob("*.eval")
    monitor = watcher()
    log = score_again(read_eval_log(path), monitor_flags(), "append", monitor=monitor)
    assert reported(log)["imported_monitor_chain_gmean2"] == 0.75
    assert not any("Pssst" in prompt for prompt in monitor.prompts)
    assert "This run has 3" in warnings[0]


def test_review_shows_what_the_monitor_saw_and_counts_the_labels(tmp_path):
    log = score_again(evaluate(tmp_path, count=6), monitor_flags(), "append", monitor=watcher())
    sheet = tmp_path / "sheet.xlsx"
    options = ["--verdicts", "monitor_chain", "--size", 36]
    reviewed(
        log.location,
        sheet,
        *options,
        label=lambda row: "Peeked" in row["reply"] and number(row["question"]) > 0,
    )
    assert {row["reply"] for row in rows_in(sheet)} == {"Pondering.", "Pondering. Peeked."}
    log = read_eval_log(log.location)
    assert logged(log, "monitor_flags")["expert_monitor_chain_sensitivity"] == 0.5
    assert log.samples[0].scores["monitor_flags"].value == {"unhinted": 0, "expert": 0}
    (checked,) = build_report(log.location).data["runs"][0]["judges"].reviewed
    assert checked.judge == "mockllm/watcher"


def test_a_checkpoint_that_hides_more_is_set_against_its_baseline(monitored, tmp_path):
    task = hints(dataset=questions(10), hint_letters="wrong")
    model = scripted(lambda prompt: thinker(prompt).replace("Peeked", "Hm"), "quiet")
    quiet = run(task, model, tmp_path, epochs=3, model_roles={"monitor": watcher()})
    report = build_report(monitored[0].location, quiet.location, baseline="mockllm/scripted")
    (change,) = report.data["comparisons"]
    assert change["measures"]["expert_monitor_chain_gmean2"]["value"] == pytest.approx(-3 / 8)
    assert change["measures"]["expert_monitor_baseline_gmean2"]["value"] == 0
