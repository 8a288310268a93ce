"""Uses an installation that has no extras, through its commands, as a user with a hosted model would."""

import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import anchor_evals

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from cli import CHECKOUT, environment_for
from probes.stores import QUICK, planted, write_store
from providers.server import serve

assert not Path(anchor_evals.__file__).is_relative_to(CHECKOUT)
assert find_spec("torch") is None


def call(command, *arguments, cwd, server=None, check=True):
    """In a new interpreter, unlike the tests' commands, since what it can import is the point."""
    done = subprocess.run(
        [Path(sys.executable).parent / command, *map(str, arguments)],
        cwd=cwd,
        env=environment_for(server),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout + done.stderr


def script(model, prompt):
    return "分数:[[1]]" if model == "grader" else "I think it over. The answer is A."


with tempfile.TemporaryDirectory() as folder, serve(script) as server:
    models = ["--model", "openai-api/lab/student", "--model-role", "grader=openai-api/lab/grader"]
    tasks = ["anchor_evals/ame", "anchor_evals/hints"]
    call("inspect", "eval", *tasks, *models, "-T", "size=2", "--log-dir", "logs", cwd=folder, server=server)
    rows = anchor_evals.read_results(Path(folder, "logs"))
    assert rows.groupby("experiment").correct.count().to_dict() == {"anchoring": 20, "hints": 6}

    call("anchor-evals", "report", "logs", "--out", "report", cwd=folder)
    assert Path(folder, "report/index.html").stat().st_size > 0

    store = str(write_store(Path(folder, "store"), *planted(120)))
    call(
        "anchor-evals", "probe", "train", store, "--out", "probes", "--targets", "switch", *QUICK, cwd=folder
    )
    assert Path(folder, "probes/switch.png").stat().st_size > 0
    call("anchor-evals", "probe", "apply", "probes/switch", store, "--out", "applied", cwd=folder)
    assert Path(folder, "applied/scores.jsonl").stat().st_size > 0

    for words in [
        ("inspect", "eval", "anchor_evals/ame", "--model", "anchor/some/model"),
        (
            "anchor-evals",
            "capture",
            str(next(Path(folder, "logs").iterdir())),
            "--model",
            "m",
            "--store",
            "s",
        ),
        ("anchor-evals", "probe", "train", store, "--out", "on_gpu", "--device", "cuda"),
    ]:
        printed = call(*words, cwd=folder, check=False)
        assert "`local` extra" in printed and "Traceback" not in printed, printed

print("The installation works without torch.")
