"""Running the installed commands as a user would, each in a process of its own."""

import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
DUMMY_KEY = "sk-dummy-5ecret-7f3a"

# Imports take most of a short command's time, so processes are forked from one that has done them.
# Our own package is not among them: Inspect must still find it by itself.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        *("inspect_ai", "anthropic", "anthropic.resources", "openai.resources", "openai.types.responses"),
        *("pandas", "scipy.stats", "matplotlib.figure", "transformers.models.llama.modeling_llama"),
    ]
)


def _run_script(script, arguments, cwd, environment, output):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    with Path(output).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")


def environment_for(server=None):
    """With a `server`, the models `openai-api/lab/NAME` are its."""
    environment = os.environ | {"INSPECT_DISPLAY": "plain", "COLUMNS": "200"}
    if server:
        environment |= {"LAB_BASE_URL": f"{server.url}/v1", "LAB_API_KEY": DUMMY_KEY}
    return environment


def start(command, *arguments, cwd, server=None, output=os.devnull):
    """`command` is an installed one's name, or a script's path."""
    environment = environment_for(server)
    script = str(Path(sys.executable).parent / command)
    process = PROCESSES.Process(
        target=_run_script, args=(script, list(map(str, arguments)), cwd, environment, output)
    )
    process.start()
    return process


def call(*words, cwd, server=None, exit_code=0):
    """Run a command that must end with this code, and return what it printed."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        process = start(*words, cwd=cwd, server=server, output=output.name)
        process.join(300)
        process.kill()
        printed = output.read()
    assert process.exitcode == exit_code, printed
    return printed
