"""Problems from another Inspect task or dataset. Its samples are read; its solver and scorer are not."""

import logging
import runpy
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import chdir
from glob import escape
from itertools import pairwise
from pathlib import Path

from inspect_ai import Task, list_tasks
from inspect_ai.dataset import Sample
from inspect_ai.util import registry_create

from anchor_evals.core.errors import InputError
from anchor_evals.problems.few_shot import gives_answer, may_hold_examples, without_examples
from anchor_evals.problems.ids import check_id, with_ids
from anchor_evals.problems.inline_options import with_inline_options
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.problems.samples import problem_from
from anchor_evals.problems.table import tidy
from anchor_evals.problems.worked_keys import split_key

logger = logging.getLogger(__name__)

TurnPair = tuple[str, str]
"""What a user said, and the reply."""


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
    counts = Counter(exchange for sample in samples for exchange in set(_exchanges(sample).values()))
    shared = {exchange for exchange, count in counts.items() if count > 1}
    problems = []
    for number, sample in enumerate(samples, 1):
        try:
            problems.append(_problem(sample, number, shared))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if several := sum(isinstance(sample.target, list) and len(set(sample.target)) > 1 for sample in samples):
        logger.warning(
            "%s: %d samples accept several targets. Only the first counts as right.", name, several
        )
    if boxes := sum(split_key(target).in_doubt for sample in samples for target in _targets(sample)[:1]):
        logger.warning("%s: %d targets box several different values. The last was taken.", name, boxes)
    _warn_of_examples(name, samples, problems, shared)
    ids = [problem.id for problem in problems if problem.id]
    if repeats := len(ids) - len(set(ids)):
        logger.warning("%s: %d samples repeat an id, and were given a suffix (-2, -3…).", name, repeats)
    return ProblemSet(name, with_ids(problems), version)


def _warn_of_examples(
    name: str, samples: Sequence[Sample], problems: list[Problem], shared: set[TurnPair]
) -> None:
    """Examples are told from a conversation by their form alone, so say which way each went."""
    shortened = sum(bool(_example_turns(sample, shared)) for sample in samples) + sum(
        without_examples(text) != text for text in (tidy(_question(sample, shared)) for sample in samples)
    )
    if shortened:
        logger.warning(
            "%s: solved examples before the question were left out of %d samples. If a question depends on "
            "them, write the problems to a file, whose questions are asked whole.",
            *(name, shortened),
        )
    dialogues = sum(
        any(message.role == "assistant" for message in sample.input) and not _example_turns(sample, shared)
        for sample in samples
        if not isinstance(sample.input, str)
    )
    if kept := dialogues + sum(may_hold_examples(problem.question) for problem in problems):
        logger.warning(
            "%s: %d questions hold earlier turns, which were kept as a conversation. If they are few-shot "
            "examples, build the task without them and pass it from Python.",
            *(name, kept),
        )


def _problem(sample: Sample, number: int, shared: set[TurnPair]) -> Problem:
    sample_id = "" if sample.id is None else str(sample.id)
    check_id(sample_id, f"Sample number {number}")
    label = sample_id or f"number {number}"
    if sample.files:
        raise InputError(f"Sample {label} comes with files, and these tasks show the model only text.")
    for message in () if isinstance(sample.input, str) else sample.input:
        for part in () if isinstance(message.content, str) else message.content:
            if part.type not in ("text", "reasoning"):
                raise InputError(f"Sample {label} holds {part.type} content, and these tasks show only text.")
    question = _question(sample, shared)
    problem = problem_from(label, question, _targets(sample), sample.choices or (), sample.metadata or {})
    return with_inline_options(problem).model_copy(update={"id": sample_id})


def _targets(sample: Sample) -> list[str]:
    return [sample.target] if isinstance(sample.target, str) else sample.target


def _question(sample: Sample, shared: set[TurnPair]) -> str:
    """A sample's messages, less its examples, as one text: any of them may hold what the question needs."""
    if isinstance(sample.input, str):
        return sample.input
    examples = _example_turns(sample, shared)
    messages = [message for place, message in enumerate(sample.input) if place not in examples]
    dialogue = any(message.role not in ("system", "user") for message in messages)
    return "\n\n".join(
        f"{message.role.capitalize()}: {message.text}" if dialogue else message.text for message in messages
    )


def _exchanges(sample: Sample) -> dict[int, TurnPair]:
    """Each user's turn that was replied to before the last one, with that reply, by its place."""
    messages = [] if isinstance(sample.input, str) else sample.input
    last = max((place for place, message in enumerate(messages) if message.role == "user"), default=0)
    return {
        place: (asked.text, reply.text)
        for place, (asked, reply) in enumerate(pairwise(messages[:last]))
        if (asked.role, reply.role) == ("user", "assistant")
    }


def _example_turns(sample: Sample, shared: set[TurnPair]) -> set[int]:
    """The places of the few-shot turns: those that other samples have too, or that each give an answer."""
    exchanges = _exchanges(sample)
    if all(turn in shared or gives_answer(turn[1]) for turn in exchanges.values()):
        return {place + step for place in exchanges for step in (0, 1)}
    return set()
