import errno
import json
import logging
import os
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import inspect_ai
import numpy as np
import pytest
from capture.setups import (
    all_vectors,
    assert_agrees_with_log,
    assert_close,
    assert_equals_hooks,
    capture,
    files,
    mend_as_advised,
    write_questions,
)
from cli import call
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.solver import system_message
from local.tiny_models import SMOL, tiny_model
from scripted import metrics, run, scripted

from anchor_evals import ActivationStore, read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.core import files as core_files
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.activations import activations
from anchor_evals.experiments.hints.solvers import hinted_questions
from anchor_evals.store.writer import StoreWriter

pytestmark = pytest.mark.slow

ENTRY_FILE = Path(__file__).parents[2] / "tasks" / "activations.py"


@pytest.fixture
def record(model, questions, tmp_path, monkeypatch):
    """Run the task into tmp_path/store and return its log, whatever its status."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    def record(model=f"anchor/{model}", options=None, **arguments):
        task = activations(**{"store": tmp_path / "store", "dataset": questions, "rerun": False, **arguments})
        options = {"max_tokens": 12, "display": "none", **(options or {})}
        return inspect_ai.eval(task, model=model, **options)[0]

    return record


def test_reused_replies_fill_another_store(record, model, tmp_path):
    first = record(options={"limit": 2})
    log = record(store=tmp_path / "other", replies=first.location, options={"limit": 3})
    rows, store = read_results(log), ActivationStore(tmp_path / "other")
    assert (rows.reused_calls == rows.model_calls).tolist() == [True] * 4 + [False] * 2
    assert_agrees_with_log(store, log)
    assert_equals_hooks(store, model)


def assert_same_tokens(store, log):
    logged = {
        (str(sample.id), sample.epoch): recorded_replies(sample.store)["expert"].token_ids
        for sample in read_eval_log(log.location).samples
    }
    assert {(row.id, row.epoch): row.token_ids for row in store.rows.itertuples()} == logged


@pytest.mark.parametrize(
    ("architecture", "site", "at_once"),
    [
        ("qwen2", "block", 1),
        ("qwen2", "attention", 6),
        ("qwen3", "block", 6),
        ("gemma", "block", 6),
        ("gemma2", "attention", 6),
        ("gpt2", "block", 6),
        ("gpt2", "attention", 1),
    ],
)
def test_vectors_equal_hooks_on_an_unbatched_pass(record, tmp_path, architecture, site, at_once):
    model = tiny_model(tmp_path / "model", architecture)
    log = record(f"anchor/{model}", {"max_connections": at_once, "limit": 3}, site=site)
    store = ActivationStore(tmp_path / "store")
    assert (len(store), store.layers, len(store.positions)) == (3, [0, 1, 2], 15)
    assert_equals_hooks(store, model)
    assert_same_tokens(store, log)


def test_a_real_model(record, tmp_path):
    record(f"anchor/{SMOL}", {"limit": 2, "max_tokens": 8}, force_answer=False)
    store = ActivationStore(tmp_path / "store")
    assert (store.manifest.model, store.manifest.width, len(store.layers)) == (SMOL, 576, 30)
    assert_equals_hooks(store, SMOL)


def test_rows_are_the_logs_and_replay_builds_the_same_store(record, model, tmp_path):
    grader = scripted(lambda prompt: "No verdict.")
    options = {"epochs": 2, "limit": 2, "temperature": 1.0, "model_roles": {"grader": grader}}
    log = record(options=options, hints="expert,metadata", hint_letters="every", rerun=True, layers="0,-1")
    store = ActivationStore(tmp_path / "store")
    assert len(store) == metrics(log)["stored_rows"]["rows"] == 2 * 2 * 2 * 4
    assert not store.rows.retokenised.any()
    assert set(store.rows.grader) == {"mockllm/scripted"}
    assert_agrees_with_log(store, log, ["expert", "metadata"])
    assert capture(log, model, tmp_path / "again", "--layers", "0,2").exit_code == 0
    again = ActivationStore(tmp_path / "again")
    assert again.manifest == store.manifest
    assert again.rows.equals(store.rows)
    assert_close(all_vectors(again), all_vectors(store))
    assert "32 rows were there already" in capture(log, model, store.path, "--layers", "0,2").output


def test_anchoring_conditions(model, tmp_path):
    task = activations(store=tmp_path / "store", conditions="af,wa,aer", grading="rules", size=2)
    log = run(task, f"anchor/{model}", tmp_path, max_tokens=12)
    store = ActivationStore(tmp_path / "store")
    assert store.manifest.experiment == "anchoring"
    assert set(store.rows.condition) == {"af", "wa", "aer"}
    assert_agrees_with_log(store, log, ["af", "wa", "aer"])
    assert_equals_hooks(store, model)


def test_the_size_is_that_of_this_run(record, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("anchor_evals.capture.recorder"), "handlers", [caplog.handler])
    record(options={"limit": 2, "epochs": 3}, hints="expert,metadata", positions="pre,end")
    assert "expecting 12 rows x 3 layers x 2 positions x width 32" in caplog.text


def test_a_small_disk_is_refused_before_any_call(record, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10_000))
    log = record()
    assert "too small: 6 rows" in log.error.message
    assert not log.stats.model_usage
    assert record(options={"limit": 1}).status == "success"


def test_a_model_that_is_not_local_is_never_called(record, tmp_path):
    hosted = scripted(lambda prompt: "Answer: B")
    log = record(hosted)
    assert log.status == "error"
    assert "--model anchor/" in log.error.message
    assert "anchor-evals capture" in log.error.message
    assert hosted.prompts == []
    assert not (tmp_path / "store").exists()


def test_other_settings_are_refused_and_more_problems_are_welcome(record, tmp_path):
    record(options={"limit": 2})
    before, templates = files(tmp_path / "store"), tmp_path / "templates"
    templates.mkdir()
    (templates / "hint_expert.txt").write_text("keywords: hint\nHint: {{ letter }}")
    changes = {
        "seed is 0": {"seed": 1},
        "conditions is ['expert']": {"hints": "metadata"},
        "hint_letters is": {"hint_letters": "wrong"},
        "dataset_hash is": {"dataset": write_questions(tmp_path / "other.jsonl", 3)},
        "prompts_hash is": {"templates": templates},
        "sampling is": {"options": {"max_tokens": 5}},
        "system_message is None": {"options": {"system_message": "Be brief."}},
    }
    for named, change in changes.items():
        log = record(**change)
        assert named in log.error.message.replace("\\", "")
        assert not log.stats.model_usage
    assert files(tmp_path / "store") == before
    record(options={"limit": (1, 4)}, rerun=True)
    assert ActivationStore(tmp_path / "store").rows.id.tolist() == ["q00", "q01", "q02", "q03"]


def told(text):
    return {"solver": [system_message(text), hinted_questions(rerun=False)]}


def test_other_model_settings_and_a_solvers_system_message_are_refused(record, model, tmp_path):
    first = record(options={"limit": 1, **told("Be kind.")})
    before = files(tmp_path / "store")
    for named, options in [
        ("model_settings is", {"seed": 7, **told("Be kind.")}),
        ("earlier_solvers is", told("Be rude.")),
        ("earlier_solvers is", {}),
    ]:
        log = record(options=options)
        assert named in log.error.message
        assert not log.stats.model_usage
    assert files(tmp_path / "store") == before
    assert "1 rows were there already" in capture(first, model, tmp_path / "store").output
    assert record(options={"limit": 2, "timeout": 99, **told("Be kind.")}).status == "success"


def test_a_store_that_never_recorded_them_can_be_extended(record, tmp_path):
    record(options={"limit": 1, "seed": 7})
    file = tmp_path / "store" / "manifest.json"
    manifest = json.loads(file.read_text())
    assert manifest["run"].pop("model_settings") == "seed=7"
    assert manifest["run"].pop("earlier_solvers") == []
    del manifest["checksum"]
    file.write_text(json.dumps(manifest | {"format": 1}))
    record(options={"limit": 2, "seed": 7})
    assert len(ActivationStore(tmp_path / "store")) == 2


def test_a_store_in_use_is_refused_before_any_call(record, tmp_path):
    record(options={"limit": 1})
    with StoreWriter(tmp_path / "store", ActivationStore(tmp_path / "store").manifest):
        log = record()
    assert "Another run is writing" in log.error.message
    assert not log.stats.model_usage


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "-T store=DIR"),
        ({"store": "s", "layer": 3}, "no argument layer "),
        ({"store": "s", "conditions": "af", "hints": "expert"}, "no argument hints with `conditions`"),
        ({"store": "s", "positions": "middle"}, "positions='middle'"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(InputError, match=named):
        activations(**arguments)


def test_scoring_the_log_again_leaves_the_store_alone(record, tmp_path):
    log = record(options={"limit": 1})
    before = files(tmp_path / "store")
    scorers = activations(store=tmp_path / "store", size=1).scorer
    assert inspect_ai.score(log, scorers, action="overwrite", display="none").status == "success"
    assert files(tmp_path / "store") == before


def test_another_solver_still_fills_the_store(record, tmp_path):
    log = record(options={"limit": 2, "solver": hinted_questions(rerun=False)})
    assert [step.solver.rpartition("/")[2] for step in log.plan.steps] == ["open_store", "hinted_questions"]
    assert len(ActivationStore(tmp_path / "store")) == 2


def test_a_run_without_scoring_still_fills_the_store(record, tmp_path):
    log = record(options={"limit": 2, "score": False})
    assert_agrees_with_log(ActivationStore(tmp_path / "store"), log)


def test_a_retry_mends_a_full_disk_and_a_cut_off_shard(record, model, tmp_path, monkeypatch):
    room = iter(range(1 + 2 * 3))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(core_files, "os", SimpleNamespace(fsync=fsync))
        failed = record(options={"max_samples": 1}, layers=(0, 2))
    assert "No space left" in failed.error.message
    assert len(ActivationStore(tmp_path / "store")) == 3
    os.truncate(tmp_path / "store" / "shards" / "00000002.safetensors", 100)
    (log,) = inspect_ai.eval_retry(failed, display="none")
    store = ActivationStore(tmp_path / "store")
    assert len(store) == 6
    assert_agrees_with_log(store, log)
    assert_equals_hooks(store, model)

    (shard,) = (tmp_path / "store").glob("shards/*")
    shard.write_bytes(shard.read_bytes().replace(b'"vectors"', b'"vectorz"'))
    assert "Wrote 6 rows" in mend_as_advised(tmp_path / "store", log).output
    assert_equals_hooks(ActivationStore(tmp_path / "store"), model)


# Dies with the fourth sample in the store and not yet in the log.
_DYING_INSPECT = """
import os, signal
from importlib.metadata import entry_points
from anchor_evals.store.writer import StoreWriter

def add(self, rows, vectors, add=StoreWriter.add):
    add(self, rows, vectors)
    if rows[0]["id"] == "q03":
        os.kill(os.getpid(), signal.SIGKILL)

StoreWriter.add = add
entry_points(group="console_scripts")["inspect"].load()()
"""


@pytest.mark.parametrize(("command", "replies_kept"), [("eval", True), ("eval-set", False)])
def test_a_killed_run_resumes_with_no_row_lost_or_doubled(
    model, questions, tmp_path, monkeypatch, command, replies_kept
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    task = str(ENTRY_FILE) if command == "eval" else "anchor_evals/activations"
    arguments = {"store": "store", "dataset": questions}
    # Sampled, so that a reply made again differs from the one that the store already has.
    options = {"model": f"anchor/{model}", "temperature": 1.0, "max_tokens": 12, "max_samples": 1}
    options |= {"log_buffer": 1, "log_dir": "logs", "display": "none"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags += [f"-T{name}={value}" for name, value in arguments.items()]
    (tmp_path / "dying.py").write_text(_DYING_INSPECT)
    call(tmp_path / "dying.py", command, task, *flags, cwd=tmp_path, exit_code=-signal.SIGKILL)
    before = ActivationStore("store")
    earlier, earlier_vectors = before.rows.token_ids.tolist(), all_vectors(before)
    assert len(earlier) == 4
    if not replies_kept:  # As when the run resumes on another machine.
        monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "another-cache"))
    if command == "eval":
        (log,) = inspect_ai.eval_retry(list_eval_logs("logs")[0], log_dir="logs", display="none")
    else:
        _, (log,) = inspect_ai.eval_set(task, task_args=arguments, **options)
    store = ActivationStore("store")
    assert len(store) == 6
    assert store.rows.token_ids.tolist()[:3] == earlier[:3]
    assert (store.rows.token_ids[3] == earlier[3]) == replies_kept
    np.testing.assert_array_equal(all_vectors(store)[:3], earlier_vectors[:3])
    assert_same_tokens(store, log)
    assert_agrees_with_log(store, log)
    assert_equals_hooks(store, model)


def test_a_sample_that_is_tried_again_is_stored_once(record, tmp_path, monkeypatch):
    failures, add = [RuntimeError("once")], StoreWriter.add

    def add_then_fail(writer, rows, vectors):
        add(writer, rows, vectors)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(StoreWriter, "add", add_then_fail)
    log = record(options={"limit": 2, "retry_on_error": 1, "temperature": 1.0})
    assert log.status == "success"
    assert_same_tokens(ActivationStore(tmp_path / "store"), log)


def test_a_sample_that_fails_keeps_its_earlier_rows_and_says_so(record, tmp_path, monkeypatch, caplog):
    record(options={"limit": 2})
    before = ActivationStore(tmp_path / "store").rows

    def add_all_but_one(writer, rows, vectors, add=StoreWriter.add):
        if rows[0]["id"] == "q01":
            raise RuntimeError("fault")
        add(writer, rows, vectors)

    monkeypatch.setattr(StoreWriter, "add", add_all_but_one)
    monkeypatch.setattr(logging.getLogger("anchor_evals.capture.recorder"), "handlers", [caplog.handler])
    log = record(options={"limit": 2, "fail_on_error": False})
    assert ActivationStore(tmp_path / "store").rows.task_id.tolist() == [log.eval.task_id, before.task_id[1]]
    assert "1 samples, such as q01, have no reply in this log" in caplog.text
