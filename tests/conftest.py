import gc
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from rich.live import Live

# With torch and Inspect loaded, each full collection walks millions of objects.
gc.set_threshold(50_000, 20, 50)


@pytest.fixture(scope="session", autouse=True)
def no_unseen_drawing():
    """Even with display="none", Inspect lays out a panel of every metric: a third of a small eval's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Live, "refresh", lambda self: None)
        yield


@pytest.fixture(scope="session", autouse=True)
def runs_in_their_order():
    """Inspect dates a run to the second, and two scripted runs often fall within one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inspect_ai._eval.task.log.iso_now", lambda: datetime.now(UTC).isoformat())
        yield


@pytest.fixture(scope="session")
def public_data():
    """Other people's data, read in place."""
    folder = os.environ.get("ANCHOR_EVALS_TEST_DATA")
    if not folder:
        pytest.skip("ANCHOR_EVALS_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def inspect_evals(monkeypatch):
    """Lets a test import other people's real tasks, from where `make install` puts them."""
    monkeypatch.syspath_prepend(Path(sys.prefix) / "inspect-evals")
    return pytest.importorskip("inspect_evals")


@pytest.fixture(autouse=True)
def private_inspect_folders(tmp_path, monkeypatch):
    """Keep Inspect's cache and default logs out of the user's own."""
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "inspect-cache"))
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path / "inspect-logs"))
    monkeypatch.setenv("INSPECT_EVAL_CTL_SERVER", "false")  # Starting it is most of a small eval's time.
