import pytest
from money.lab import student_and_grader
from providers.server import serve


@pytest.fixture
def server(monkeypatch):
    """It serves the models `openai-api/lab/NAME`, also to a retry."""
    with serve(student_and_grader) as server:
        monkeypatch.setenv("LAB_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("LAB_API_KEY", "dummy")
        # Inspect would otherwise hand back an earlier test's model, with that test's address.
        monkeypatch.setattr("inspect_ai.model._model._models", {})
        yield server
