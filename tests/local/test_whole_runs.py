"""What a whole `inspect eval` on local models measures, holds in memory and shows."""

import json
import re
import time
import weakref

import inspect_ai
import pytest
import torch
from cli import call
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from local.tiny_models import reciting, reference_model, tiny_model, tiny_tokenizer
from scripted import run

from anchor_evals import read_results
from anchor_evals.engine import pulse
from anchor_evals.engine.budget import Budget
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.loading import Source
from anchor_evals.engine.scheduler import Scheduler

pytestmark = pytest.mark.slow


def questions(folder, count):
    rows = [{"question": f"{n}?", "choices": ["yes", "no"], "answer": "A"} for n in range(count)]
    file = folder / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return str(file)


def after_loading(monkeypatch, change):
    load = Source.load

    def load_and_change(source):
        model, tokenizer = load(source)
        change(model)
        return model, tokenizer

    monkeypatch.setattr(Source, "load", load_and_change)


def run_hints(folder, count, dtype):
    model = f"anchor/{tiny_model(folder / 'model', 'llama')}"
    options = {"task_args": {"dataset": questions(folder, count)}, "model_args": {"dtype": dtype}}
    return run("anchor_evals/hints", model, folder / "logs", max_tokens=2, **options)


def test_in_16_bits_the_rerun_shows_what_the_batch_changes(tmp_path, monkeypatch):
    """This model's answer is a tie, which each pass rounds its own way."""
    letters, coin = tiny_tokenizer().encode("AB"), torch.Generator().manual_seed(0)

    def break_the_tie(module, inputs, logits):
        logits.zero_()
        logits[..., letters[int(torch.randint(2, (), generator=coin))]] = 9

    def hook(model):
        model.lm_head.register_forward_hook(break_the_tie)

    after_loading(monkeypatch, hook)
    submit, jobs, passes = Scheduler.add, [], []
    monkeypatch.setattr(Scheduler, "add", lambda self, job: jobs.append(job) or submit(self, job))
    plan = Scheduler._plan
    monkeypatch.setattr(Scheduler, "_plan", lambda self: passes.append(plan(self)) or passes[-1])
    rows = read_results(run_hints(tmp_path, 12, "bfloat16").location)
    replies = rows.pivot(index="id", columns="condition", values="response")
    assert 3 <= (replies.unhinted != replies.rerun).sum() <= 12

    reruns = [job for job in jobs if not job.shares_cache]
    assert len(reruns) >= 12
    # Each computes its prompt from the first token, as do the first of the other requests.
    assert sum(batch.positions.count(0) for batch in passes) == len(reruns) + 1
    for batch in passes:
        prompts = [tuple(row.job.tokens[: row.job.prompt_length]) for row in batch.wanted]
        assert len(prompts) == len(set(prompts))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_where_the_batch_changes_nothing_the_rerun_shares_the_cache(tmp_path, monkeypatch, dtype):
    plan, passes = Scheduler._plan, []
    monkeypatch.setattr(Scheduler, "_plan", lambda self: passes.append(plan(self)) or passes[-1])
    run_hints(tmp_path, 2, dtype)
    assert sum(batch.positions.count(0) for batch in passes) == 1


@pytest.fixture
def held_at_each_load(monkeypatch):
    """The names of the models in memory, each time one more has loaded."""
    models, held = weakref.WeakSet(), []

    def note(model):
        models.add(model)
        held.append(sorted(each.name_or_path[-1] for each in models))

    after_loading(monkeypatch, note)
    return held


def test_several_models_under_test_are_in_memory_one_at_a_time(tmp_path, held_at_each_load):
    models = [f"anchor/{tiny_model(tmp_path / name)}" for name in "ABC"]
    logs = inspect_ai.eval(
        "anchor_evals/hints",
        model=",".join(models),
        task_args={"dataset": questions(tmp_path, 2)},
        max_tokens=2,
        log_dir=str(tmp_path / "logs"),
        display="none",
    )
    assert [log.status for log in logs] == ["success"] * 3
    assert sorted(held_at_each_load) == [["A"], ["B"], ["C"]]


def test_a_sweep_frees_each_checkpoint_and_loads_none_twice_in_a_row(tmp_path, held_at_each_load):
    folders = {name: tiny_model(tmp_path / name) for name in "ABG"}
    roles = {"grader": get_model(f"anchor/{folders['G']}", config=GenerateConfig(max_tokens=2))}
    for number, name in enumerate("AAB"):
        arguments = {"dataset": questions(tmp_path, 1), "store": str(tmp_path / f"store{number}")}
        options = {"task_args": arguments, "model_roles": roles, "max_tokens": 2}
        run("anchor_evals/activations", f"anchor/{folders[name]}", tmp_path / "logs", **options)
    assert held_at_each_load == [["A"], ["A", "G"], ["B"], ["B", "G"]]


def test_the_cache_is_sized_by_the_memory_that_other_models_have_left(tmp_path, monkeypatch):
    of, planned = Budget.of, []
    monkeypatch.setattr(Budget, "of", lambda *arguments: planned.append(1) or of(*arguments))
    engine = Engine.load(tiny_model(tmp_path))
    assert not planned
    engine.generate([1], max_tokens=1).result(60)
    assert planned == [1]


def test_a_model_with_no_template_stops_where_it_would_write_the_next_turn(tmp_path):
    folder = reciting(tmp_path / "base", "Hi\nUser:x", after="t", chat_template=None)
    model = reference_model(folder)
    colon, letter = tiny_tokenizer().encode(":H")
    axis = model.get_input_embeddings().weight.data[colon].argmax()
    model.lm_head.weight.data[letter, axis] = 2  # It starts after "Assistant:", and would go round for ever.
    model.save_pretrained(folder)
    output = run(Task([Sample("Hello")]), f"anchor/{folder}", tmp_path, max_tokens=50).samples[0].output
    assert (output.completion, output.stop_reason) == ("Hi", "stop")


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_transformers_warns_of_nothing_that_the_user_cannot_mend(tmp_path, architecture):
    folder = tiny_model(tmp_path / "model", architecture)
    for name, settings in [
        ("generation_config.json", {"temperature": 0.6, "do_sample": False}),
        ("tokenizer_config.json", {"clean_up_tokenization_spaces": True, "model_max_length": 8}),
    ]:
        file = tmp_path / "model" / name
        file.write_text(json.dumps(json.loads(file.read_bytes()) | settings), encoding="utf-8")
    options = ["-T", f"dataset={questions(tmp_path, 1)}", "-T", "force_answer=false", "--max-tokens", 2]
    printed = call(
        "inspect", "eval", "anchor_evals/hints", "--model", f"anchor/{folder}", *options, cwd=tmp_path
    )
    assert "Loading weights" in printed
    assert "[transformers]" not in printed


def test_a_slow_reply_shows_tokens_a_second(tmp_path, monkeypatch):
    step, shown = Scheduler.step, []
    monkeypatch.setattr(Scheduler, "step", lambda self: time.sleep(0.01) or step(self))
    monkeypatch.setattr(pulse, "SECONDS_BETWEEN_COUNTS", 0.05)
    monkeypatch.setattr(pulse, "display_counter", lambda *counter: shown.append(counter))
    run(Task([Sample("Hi")]), f"anchor/{tiny_model(tmp_path / 'tiny')}", tmp_path, max_tokens=40)
    assert {name for name, _ in shown} == {"tiny"}
    assert any(re.fullmatch(r"[1-9][\d,]* tokens/s, [1-9][\d,]* of them new", text) for _, text in shown)
