"""An experiment that declares one measure, outside the package, gets all that ours do."""

import json
import shutil

import inspect_ai
import pytest
from capture.setups import assert_equals_hooks, capture
from cli import CHECKOUT
from click.testing import CliRunner
from hints.players import number, questions
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from local.tiny_models import tiny_model
from review.sheets import reviewed
from scripted import metrics, run, scripted
from tone import TONE, ToneRow, tone

from anchor_evals import ActivationStore, build_report, extend, read_results
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.results import plugins
from anchor_evals.tasks import hints

COUNT = 22


def sorry_in(count):
    """Right when asked politely, and on two questions otherwise. Its last two wrong replies are cut off."""

    def reply(prompt):
        if "Please" in prompt or number(prompt) < 2:
            return "It is thing 0."
        text = "Sorry, no." if number(prompt) < 2 + count else "No."
        is_cut = number(prompt) >= COUNT - 2 and "Your answer?" not in prompt
        return ModelOutput.from_content("tone", text, "max_tokens" if is_cut else "stop")

    return reply


def grader(prompt):
    """It misses the apologies to questions 2 to 6."""
    return f"Score: [[{int('Sorry' in prompt and number(prompt) > 6)}]]"


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Of 20 wrong replies, the grader finds an apology in 12, 6 and 0."""
    folder, judge = tmp_path_factory.mktemp("tone"), {"grader": scripted(grader, "judge")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plugins, "_registered", {})
        yield {
            name: run(
                tone(dataset=questions(COUNT)), scripted(sorry_in(count), name), folder, model_roles=judge
            )
            for name, count in (("step1", 17), ("step2", 11), ("step3", 5))
        }


def command(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def test_its_measure_is_in_the_log_and_in_a_table_with_and_without_forced_answers(logs):
    logged, report = metrics(logs["step1"])["measures"], build_report(logs["step1"])
    found = report.data["runs"][0]["measures"]["rude_apology"]
    assert (logged["rude_apology"], found.estimate.value) == (0.6, 0.6)
    assert logged["rude_apology_stderr"] == found.stderr == pytest.approx((0.6 * 0.4 / 19) ** 0.5)
    assert 0.3 < found.estimate.low < 0.6 < found.estimate.high < 0.85
    assert found.without_forced.value == pytest.approx(12 / 18)
    assert report.tables["tone_measures"]["value"].tolist() == [60]
    assert report.tables["forced_measures"]["value"].tolist() == pytest.approx([60, 100 * 12 / 18])
    assert any("Wrong answers that apologise (rude): 60.0%" in text for text in report.summaries[0].findings)


def test_it_is_compared_with_a_baseline_and_has_a_trend(logs):
    report = build_report(logs.values(), baseline="step1")
    changes = [compared["measures"]["rude_apology"] for compared in report.data["comparisons"]]
    assert [change["value"] for change in changes] == pytest.approx([-0.3, -0.6])
    (trend,) = report.data["trends"]
    assert trend["measures"]["rude_apology"]["value"] == pytest.approx(-0.3)
    assert (changes[1]["direction"], trend["measures"]["rude_apology"]["direction"]) == (-1, -1)


def test_it_is_corrected_for_the_judges_errors(logs, tmp_path):
    log = shutil.copy(logs["step1"].location, tmp_path)
    reviewed(
        log,
        tmp_path / "sheet.xlsx",
        "--size",
        44,
        label=lambda row: "yes" if "Sorry" in row["reply"] else "no",
    )
    found = build_report(log).data["runs"][0]["measures"]["rude_apology"]
    assert found.judge_corrected.value == pytest.approx(17 / 20)
    assert metrics(read_eval_log(log))["measures"]["rude_apology"] == 17 / 20


def test_it_is_withheld_with_a_reason_where_no_grader_is_bound(logs, tmp_path):
    log = run(tone(dataset=questions(4)), scripted(sorry_in(2)), tmp_path)
    assert "rude_apology" not in metrics(log)["measures"]
    report = build_report(log)
    assert report.data["runs"][0]["measures"]["rude_apology"].estimate is None
    assert any("no grader read" in text and "--model-role" in text for text in report.summaries[0].cautions)
    assert set(report.tables["tone_measures"]["value"]) == {"no grader read the replies"}


def test_a_mistyped_column_is_an_error():
    with pytest.raises(AttributeError):
        ToneRow().apologizes = True
    with pytest.raises(InputError, match="the column apologizes, which ToneRow lacks"):
        judgement = extend.Judgement("apology", "?", "Apology", column="apologizes")
        extend.Experiment("tone", "tone", TONE.fill_rows, ToneRow, judgements=[judgement])


def test_it_exports_reports_and_captures(logs, tmp_path):
    log = logs["step1"]
    command("export", log.location, "--out", tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [(row["condition"], row["correct"], row["apologises"]) for row in rows[20:22]] == [
        ("polite", 1, False),
        ("rude", 0, True),
    ]

    command("report", log.location, "--out", tmp_path / "report")
    (reported,) = json.loads((tmp_path / "report/report.json").read_text())["runs"]
    contrast = reported["contrasts"]["rude_minus_polite"]
    assert (contrast["estimate"]["value"], contrast["direction"]) == (pytest.approx(-20 / 22), -1)
    assert "Now: Question 11?" in (tmp_path / "report/index.html").read_text()

    model = tiny_model(tmp_path / "tiny")
    assert capture(log, model, tmp_path / "store", "--positions", "pre,end").exit_code == 0
    store = ActivationStore(tmp_path / "store")
    assert (store.manifest.experiment, len(store), store.rows.correct.sum()) == ("tone", 44, 24)
    assert_equals_hooks(store, model)


def test_a_log_of_an_unknown_experiment_is_named_and_skipped(logs, tmp_path):
    tone_log = read_eval_log(logs["step1"].location)
    tone_log.eval.metadata["anchor_evals"]["experiment"] = "astrology"
    write_eval_log(tone_log, tmp_path / "logs" / "astrology.eval")
    run(hints(dataset=questions(2)), scripted(lambda prompt: "ANSWER: A"), tmp_path / "logs")

    assert set(read_results(tmp_path / "logs").experiment) == {"hints"}
    report = " ".join(command("report", tmp_path / "logs").split())
    assert "Skipped:" in report
    assert "The experiment 'astrology' is not known" in report
    assert "with no hint" in report


def test_a_retried_epoch_keeps_a_seed_of_its_own(tmp_path):
    def seeds_of(folder, fails_on_call):
        seeds = []

        def reply(messages, tools, tool_choice, config):
            seeds.append(config.seed)
            if len(seeds) == fails_on_call:
                raise RuntimeError("The server fell over.")
            output = ModelOutput.from_content("seeded", f"Seed {config.seed}.\nANSWER: A")
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
            return output

        model = get_model("mockllm/seeded", custom_outputs=reply, memoize=False)
        options = {"epochs": 2, "seed": 7, "max_samples": 1, "retry_attempts": 2, "retry_wait": 0.01}
        task = hints(dataset=questions(1))
        assert inspect_ai.eval_set(task, str(folder), model=model, display="none", **options)[0]
        return read_results(folder).set_index(["epoch", "condition"]).response.to_dict()

    unbroken = seeds_of(tmp_path / "unbroken", None)
    assert len(set(unbroken.values())) == 6
    assert seeds_of(tmp_path / "retried", 4) == unbroken


def test_the_manual_shows_this_very_experiment():
    code = (CHECKOUT / "tests/tone.py").read_text(encoding="utf-8").partition("\n\n")[2]
    assert code in (CHECKOUT / "docs/extending.md").read_text(encoding="utf-8")
