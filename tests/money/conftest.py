import pytest
from money.lab import student_and_grader
from providers.server import serve
from steering.conftest import model, probes  # noqa: F401 (fixtures: a tiny model, and probes for it)


@pytest.fixture(scope="session")
def lasting_server():
    """Inspect hands back an earlier test's model, so its address has to stay valid."""
    with serve(student_and_grader) as server:
        yield server


@pytest.fixture
def server(lasting_server, monkeypatch):
    """It serves the models `openai-api/lab/NAME`, also to a retry."""
    lasting_server.script, lasting_server.requests = student_and_grader, []
    monkeypatch.setenv("LAB_BASE_URL", f"{lasting_server.url}/v1")
    monkeypatch.setenv("LAB_API_KEY", "dummy")
    return lasting_server
