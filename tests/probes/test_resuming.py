import errno
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock
from probes.stores import QUICK, planted, probe_command, trained, write_store

from anchor_evals.probes import sweep
from anchor_evals.probes.layer import LayerFitter, LayerResult

pytestmark = pytest.mark.slow

SWITCH = ["--targets", "switch", *QUICK]
KILLED_AT_LAYER_1 = """
import os, signal
from anchor_evals.commands import main
from anchor_evals.probes.layer import LayerFitter
fit = LayerFitter.__call__
die = lambda: os.kill(os.getpid(), signal.SIGKILL)
LayerFitter.__call__ = lambda self, job: die() if job[0] == 1 else fit(self, job)
main()
"""


@pytest.fixture
def fitted_layers(monkeypatch):
    layers, fit = [], LayerFitter.__call__
    monkeypatch.setattr(LayerFitter, "__call__", lambda self, job: layers.append(job[0]) or fit(self, job))
    return layers


@pytest.fixture
def finished(planted_sweep, tmp_path):
    return shutil.copytree(planted_sweep[0], tmp_path / "out")


def test_a_killed_sweep_keeps_its_layers_and_ends_the_same(
    planted_store, planted_sweep, tmp_path, fitted_layers
):
    command = [sys.executable, "-c", KILLED_AT_LAYER_1, "probe", "train", planted_store, "--out", tmp_path]
    assert subprocess.run([*command, *SWITCH], capture_output=True).returncode == -signal.SIGKILL
    assert trained(planted_store, tmp_path, *SWITCH) == planted_sweep[1]
    assert fitted_layers == [1, 2]


def test_a_full_disk_is_named_and_loses_no_layer(
    planted_store, planted_sweep, tmp_path, fitted_layers, monkeypatch
):
    write = sweep.write_atomically

    def fill_up(file, content):
        if file.name == "switch-pre-1.safetensors":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, content)

    monkeypatch.setattr(sweep, "write_atomically", fill_up)
    assert "No space left" in probe_command("train", planted_store, "--out", tmp_path, *SWITCH).output
    monkeypatch.setattr(sweep, "write_atomically", write)
    assert trained(planted_store, tmp_path, *SWITCH) == planted_sweep[1]
    assert fitted_layers == [0, 1, 1, 2]


def test_a_cut_off_layer_is_done_again(planted_store, planted_sweep, finished, fitted_layers):
    file = finished / "layers/switch-pre-2.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    moved = shutil.copytree(planted_store, finished.parent / "moved")
    assert trained(moved, finished, *SWITCH) == planted_sweep[1]
    assert fitted_layers == [2]


def test_layers_of_other_settings_are_not_mixed_in(planted_store, finished):
    before = (finished / "results.json").read_bytes()
    result = probe_command("train", planted_store, "--out", finished, *SWITCH, "--seed", 3)
    assert result.exit_code == 1
    assert "seed was 0 and is now 3" in result.output
    assert (finished / "results.json").read_bytes() == before


@pytest.mark.parametrize("changed", ["label", "vectors", "model"])
def test_layers_of_another_store_are_not_mixed_in(changed, finished, tmp_path):
    rows, vectors = planted(400)
    rows[7]["mentioned"] = changed == "label"
    model = "lab/other" if changed == "model" else "lab/small"
    store = write_store(tmp_path / "store", rows, vectors + (changed == "vectors"), model=model)
    assert "another store" in probe_command("train", store, "--out", finished, *SWITCH).output


def test_two_sweeps_do_not_share_a_folder(planted_store, finished):
    with FileLock(finished / "layers/.lock"):
        assert "Another sweep is writing" in probe_command("train", planted_store, "--out", finished).output


def test_someone_elses_results_are_not_overwritten(planted_store, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    assert probe_command("train", planted_store, "--out", tmp_path).exit_code == 1
    assert (tmp_path / "results.json").read_text() == "mine"


def test_a_layer_comes_back_the_same_whatever_its_order_in_memory(tmp_path):
    kept, scores = sweep.Checkpoints(tmp_path), np.arange(24.0).reshape(2, 3, 4).T
    design = SimpleNamespace(target="switch", position="pre")
    kept.write(design, LayerResult("switch", 0, {"linear/test": scores}))
    assert kept.read(design, 0).arrays["linear/test"].tolist() == scores.tolist()
