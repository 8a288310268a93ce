import shutil

import pytest
from review.sheets import PROBLEMS, kind_judge, solver
from scripted import run, scripted

from anchor_evals.tasks import ame


@pytest.fixture(scope="session")
def judged(tmp_path_factory):
    task = ame(dataset=PROBLEMS, conditions="ae,af", judge_language="en")
    roles = {"grader": scripted(kind_judge, "kind")}
    return run(task, scripted(solver), tmp_path_factory.mktemp("judged"), model_roles=roles).location


@pytest.fixture
def log(judged, tmp_path):
    return shutil.copy(judged, tmp_path / "run.eval")
