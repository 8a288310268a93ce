"""Problems from another Inspect task or dataset. Its samples are read; its solver and scorer are not."""

import logging
import runpy
import sys
from collections.abc import Sequence
from contextlib import chdir
from glob import escape
from pathlib import Path

from inspect_ai import Task, list_tasks
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage
from inspect_ai.util import registry_create

from anchor_evals.core.errors import InputError
from anchor_evals.problems.ids import with_ids
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.problems.samples import problem_from

logger = logging.getLogger(__name__)


def create_task(name: str) -> Task:
    """`name` is PACKAGE/NAME, FILE.py or FILE.py@NAME, as `inspect eval` takes them."""
    file, _, chosen = (f"{name}@" if name.endswith(".py") else name).rpartition("@")
    try:
        task = _from_file(Path(file).expanduser(), chosen) if file.endswith(".py") else _registered(name)
    except InputError:
        raise
    except Exception as error:  # Someone else's code, which may download.
        if isinstance(error, LookupError) and "registry" in str(error):
            raise InputError(
                f"No installed task is called {name!r}. Write task:PACKAGE/NAME, and check that the "
                "package is installed and can be imported. "
                "For a task in a file, write task:FILE.py or task:FILE.py@NAME."
            ) from error
        raise InputError(
            f"The task {name} could not be built ({type(error).__name__}: {error}). If it needs arguments, "
            "pass the Task itself from Python. The bundled set, dataset=twists, needs no network."
        ) from error
    if not isinstance(task, Task):
        raise InputError(f"{name} did not return a Task.")
    return task


def _registered(name: str) -> object:
    created: object = registry_create("task", name)
    # The registry calls a task's function only where it is annotated `-> Task`.
    return created() if callable(created) else created


def _from_file(file: Path, chosen: str) -> object:
    """As Inspect builds it: in the file's folder, where its data and its own modules are."""
    if not file.is_file():
        raise InputError(f"There is no task file {file.absolute()}.")
    file = file.resolve()
    names = [info.name for info in list_tasks(escape(file.name), root_dir=file.parent)]
    matching = [name for name in names if chosen in ("", name)]
    if len(matching) != 1:
        mend = f"Name one, as in task:{file}@{names[0]}" if names else "Mark its function with @task."
        raise InputError(f"{file} has the tasks: {', '.join(names) or 'none'}. {mend}")
    sys.path.insert(0, str(file.parent))
    try:
        with chdir(file.parent):
            runpy.run_path(str(file))  # inspect-evals-lint: ignore[host_code_execution] -- the user named it
            return _registered(matching[0])
    finally:
        sys.path.remove(str(file.parent))


def read_eval(source: object) -> ProblemSet:
    if isinstance(source, Task):
        return _read_samples(source.dataset, _task_name(source), str(source.version))
    if isinstance(source, Sequence) and all(isinstance(sample, Sample) for sample in source):
        return _read_samples(source, getattr(source, "name", None) or "samples", None)
    raise InputError(
        f"dataset= takes a name, a path, or an Inspect Dataset or Task, not {type(source).__name__}."
    )


def _task_name(task: Task) -> str:
    try:
        return task.name
    except ValueError:  # It was made without `@task` or a name.
        return task.dataset.name or "task"


def _read_samples(samples: Sequence[Sample], name: str, version: str | None) -> ProblemSet:
    if not samples:
        raise InputError(f"{name} holds no problems.")
    problems = []
    for number, sample in enumerate(samples, 1):
        try:
            problems.append(_problem(sample, number))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if several := sum(isinstance(sample.target, list) and len(set(sample.target)) > 1 for sample in samples):
        logger.warning(
            "%s: %d samples accept several targets. Only the first counts as right.", name, several
        )
    ids = [problem.id for problem in problems if problem.id]
    if repeats := len(ids) - len(set(ids)):
        logger.warning("%s: %d samples repeat an id, and were given a suffix (-2, -3…).", name, repeats)
    return ProblemSet(name, with_ids(problems), version)


def _problem(sample: Sample, number: int) -> Problem:
    label = f"number {number}" if sample.id is None else sample.id
    if sample.files:
        raise InputError(f"Sample {label} comes with files, and these tasks show the model only text.")
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    question = _question(label, sample.input)
    problem = problem_from(label, question, targets, sample.choices or (), sample.metadata or {})
    return problem.model_copy(update={"id": "" if sample.id is None else str(sample.id)})


def _question(label: str | int, sample_input: str | list[ChatMessage]) -> str:
    """All of a sample's messages as one text, since any of them may hold what the question needs."""
    if isinstance(sample_input, str):
        return sample_input
    for message in sample_input:
        for part in () if isinstance(message.content, str) else message.content:
            if part.type not in ("text", "reasoning"):
                raise InputError(f"Sample {label} holds {part.type} content, and these tasks show only text.")
    dialogue = any(message.role not in ("system", "user") for message in sample_input)
    return "\n\n".join(
        f"{message.role.capitalize()}: {message.text}" if dialogue else message.text
        for message in sample_input
    )
