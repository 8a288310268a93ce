"""An experiment that is defined here alone goes through the shared runner, rows, report and capture."""

import json

import inspect_ai
import pytest
from capture.setups import assert_equals_hooks, capture
from click.testing import CliRunner
from hints.players import number, questions
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from local.tiny_models import tiny_model
from scripted import run, scripted

from anchor_evals import ActivationStore, read_results
from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.runner import Branch, branch_solver
from anchor_evals.commands import main
from anchor_evals.core import experiment
from anchor_evals.experiments.building import build_task
from anchor_evals.tasks import hints

TONES = {"polite": "Please:", "rude": "Now:"}


def columns(sample):
    return {
        name: {"correct": int(sample.problem.answer in reply.text), "length": len(reply.text)}
        for name, reply in sample.replies.items()
    }


TONE = experiment.Experiment(name="tone", task="tone", columns=columns, numbers=("length",))


@solver
def ask_in_each_tone():
    async def request(runner, name):
        return Branch(name, [Turn(role="user", content=f"{TONES[name]} {runner.problem.question}")])

    return branch_solver(lambda problem: Plan(conditions=list(TONES)), request)


@pytest.fixture
def tone_log(tmp_path, monkeypatch):
    """Always right when asked politely, and on two questions of twelve otherwise."""
    monkeypatch.setattr(experiment, "_registered", {})
    experiment.register_experiment(TONE)
    task = build_task(
        TONE,
        questions(12),
        list(TONES),
        solver=ask_in_each_tone(),
        scorers=[includes()],
        version=1,
        prompts_hash="1",
    )
    model = scripted(lambda prompt: "It is thing 0." if "Please" in prompt or number(prompt) < 2 else "No.")
    return run(task, model, tmp_path / "logs")


def command(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def test_it_runs_exports_reports_and_captures(tone_log, tmp_path):
    command("export", tone_log.location, "--out", tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [(row["condition"], row["correct"], row["length"]) for row in rows[-2:]] == [
        ("polite", 1, 14),
        ("rude", 0, 3),
    ]

    command("report", tone_log.location, "--out", tmp_path / "report")
    (reported,) = json.loads((tmp_path / "report/report.json").read_text())["runs"]
    contrast = reported["contrasts"]["rude_minus_polite"]
    assert (contrast["estimate"]["value"], contrast["direction"]) == (pytest.approx(-10 / 12), -1)
    assert "Now: Question 11?" in (tmp_path / "report/index.html").read_text()

    model = tiny_model(tmp_path / "tiny")
    assert capture(tone_log, model, tmp_path / "store", "--positions", "pre,end").exit_code == 0
    store = ActivationStore(tmp_path / "store")
    assert (store.manifest.experiment, len(store), store.rows.correct.sum()) == ("tone", 24, 14)
    assert_equals_hooks(store, model)


def test_a_log_of_an_unknown_experiment_is_named_and_skipped(tone_log, tmp_path):
    tone_log.eval.metadata["anchor_evals"]["experiment"] = "astrology"
    write_eval_log(tone_log)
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
