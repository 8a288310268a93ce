import os
import signal
import sys
from types import SimpleNamespace

import pytest
from probes.stores import QUICK, trained
from threadpoolctl import threadpool_limits

from anchor_evals.core import cluster
from anchor_evals.core.errors import InputError
from anchor_evals.probes import training


@pytest.mark.slow
def test_two_workers_give_the_same_results_though_one_is_killed(planted_store, tmp_path, monkeypatch):
    options = ["--targets", "switch", *QUICK]
    # A worker has one thread, and the number of threads can change the last digit of a sum.
    with threadpool_limits(1):
        alone = trained(planted_store, tmp_path / "alone", *options)

        class DiesOnce(training.LayerFitter):
            def __call__(self, job):
                first_try = not any(tmp_path.glob(f"layer{job[0]}-*"))
                (tmp_path / f"layer{job[0]}-{os.getpid()}").touch()
                if job[0] == 1 and first_try:
                    os.kill(os.getpid(), signal.SIGKILL)
                return super().__call__(job)

        monkeypatch.setattr(training, "LayerFitter", DiesOnce)
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        with cluster.connected(cluster.LOCAL, cpus=2):
            spread = trained(planted_store, tmp_path / "spread", *options, "--ray")

    tries = sorted(file.name.split("-") for file in tmp_path.glob("layer*"))
    assert [layer for layer, _ in tries] == ["layer0", "layer1", "layer1", "layer2"]
    assert str(os.getpid()) not in [process for _, process in tries]
    assert spread == alone
    saved = [(tmp_path / run / "switch/probe.safetensors").read_bytes() for run in ("alone", "spread")]
    assert saved[0] == saved[1]


def test_no_cluster_starts_where_an_earlier_import_would_leave_it_open(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False, __spec__=object()))
    monkeypatch.delenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", raising=False)
    with pytest.raises(InputError, match="open to the network"), cluster.connected(cluster.LOCAL):
        pass
