"""One entry for every source of problems."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError, check_option
from anchor_evals.problems.carried import storable
from anchor_evals.problems.cautions import warn_of_one_letter, warn_of_unread_options
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.columns import ColumnChoice, ColumnsArg, parse_columns
from anchor_evals.problems.files import files_in, read_files
from anchor_evals.problems.hub import HUB_SETS, read_hub
from anchor_evals.problems.ids import check_id
from anchor_evals.problems.problem import LANGUAGES, Language, Problem, ProblemSet
from anchor_evals.problems.records import problem_set
from anchor_evals.problems.table import check_whole_characters, listed

if TYPE_CHECKING:
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    DatasetArg: TypeAlias = str | Path | Sequence[str | Path] | ProblemSet | Task | Sequence[Sample]
else:
    # Inspect evaluates a task's annotations, and importing it takes longer than reading most files.
    DatasetArg = object

logger = logging.getLogger(__name__)


def load_problems(
    dataset: DatasetArg = "twists",
    *,
    language: Language = "en",
    seed: int = 0,
    size: int | None = None,
    difficulty: int | None = None,
    columns: ColumnsArg = None,
    encoding: str = "utf-8-sig",
    subjects: str | Sequence[str] | None = None,
) -> ProblemSet:
    """Read the problems that `dataset` names.

    Args:
        dataset: `twists`, `knots`, a file or folder (or several), a hub set's name, `hf:OWNER/NAME`,
            `task:PACKAGE/NAME`, `task:FILE.py`, or an Inspect `Dataset` or `Task`.
        language: Of the bundled sets. Other sources are read as they are.
        seed: Of the bundled sets, of the sample that `size` takes, and of options that we shuffle.
        size: How many problems to generate, or to sample.
        difficulty: Of `knots`, from 1 to 5. 3 by default.
        columns: `FIELD=COLUMN` pairs, or the fields in order for a file with no header.
        encoding: Of text files.
        subjects: The categories to keep.
    """
    check_option("language", language, LANGUAGES)
    if size is not None and (type(size) is not int or size < 1):
        raise InputError(f"size={size!r} should be a whole number, 1 or more.")
    if difficulty is not None and dataset != "knots":
        raise InputError("difficulty= is only for dataset=knots. Use that set, or leave difficulty out.")
    mapping = parse_columns(columns)
    if dataset in ("twists", "knots"):
        _refuse_columns(mapping)
        found = _generate(str(dataset), language, seed, size, difficulty)
        return replace(found, problems=_of_subjects(found, subjects))
    found = _read(dataset, mapping, encoding, seed)
    warn_of_one_letter(found)
    if mapping.given.get("choices") != []:
        warn_of_unread_options(found)
    return replace(found, problems=_sample(_of_subjects(found, subjects), size, seed))


def _generate(name: str, language: Language, seed: int, size: int | None, level: int | None) -> ProblemSet:
    sized = {} if size is None else {"size": size}
    if name == "twists":
        from anchor_evals.problems.twists import twists

        return twists(language=language, seed=seed, **sized)

    from anchor_evals.problems.knots.generator import DEFAULT_DIFFICULTY, knots

    difficulty = DEFAULT_DIFFICULTY if level is None else level
    return knots(language=language, seed=seed, difficulty=difficulty, **sized)


def _read(dataset: object, columns: ColumnChoice, encoding: str, seed: int) -> ProblemSet:
    if isinstance(dataset, ProblemSet):
        _refuse_columns(columns)
        for problem in dataset.problems:
            check_id(problem.id, dataset.name)
            for field, value in problem:
                texts = value if isinstance(value, tuple) else [value]
                check_whole_characters("".join(map(str, texts)), f"Problem {problem.id}", f"its {field}")
        return dataset
    if isinstance(dataset, str) and (dataset in HUB_SETS or dataset.startswith("hf:")):
        if Path(dataset).is_dir():
            logger.warning("dataset=%s is the hub's set. For the folder here, write ./%s", dataset, dataset)
        return read_hub(dataset, columns, encoding, seed)
    names = dataset if isinstance(dataset, list | tuple) and dataset else [dataset]
    task_name = (
        dataset.removeprefix("task:") if isinstance(dataset, str) and dataset.startswith("task:") else None
    )
    if task_name is None and all(isinstance(name, str | Path) for name in names):
        paths = [_existing(str(name)) for name in names]
        files = [file for path in paths for file in files_in(path)]
        title = "+".join(path.resolve().name if path.is_dir() else path.stem for path in paths)
        return problem_set(storable(title), read_files(files, columns, encoding), columns, seed)

    from anchor_evals.problems.other_evals import create_task, read_eval

    _refuse_columns(columns)
    return read_eval(dataset if task_name is None else create_task(task_name))


def _existing(name: str) -> Path:
    path = Path(name).expanduser()
    if name == "" or not path.exists():
        raise InputError(
            f"{name!r} is not a file or folder (looked in {path.absolute().parent}). Other sources are "
            f"twists, knots, {', '.join(HUB_SETS)}, hf:OWNER/NAME and task:PACKAGE/NAME."
        )
    return path


def _refuse_columns(columns: ColumnChoice) -> None:
    if columns != ColumnChoice():
        raise InputError("columns= is for files and hub sets. This source has no columns: leave it out.")


def _of_subjects(found: ProblemSet, subjects: str | Sequence[str] | None) -> list[Problem]:
    if subjects is None:
        return found.problems
    wanted = {plain(name): name for name in comma_list(subjects)}
    present = {problem.category: plain(problem.category) for problem in found.problems if problem.category}
    if not wanted or (unknown := [name for key, name in wanted.items() if key not in present.values()]):
        known = f"Its categories are {', '.join(sorted(present))}." if present else "It has no categories."
        raise InputError(
            f"subjects=: {found.name} has no {listed(unknown) if wanted else 'empty list'}. {known}"
        )
    return [problem for problem in found.problems if problem.category and present[problem.category] in wanted]


def _sample(problems: list[Problem], size: int | None, seed: int) -> list[Problem]:
    """Ranked by a hash of the id, so row order plays no part and a smaller sample starts a larger one."""
    if size is None:
        return problems
    if size > len(problems):
        logger.warning("size=%d, but there are only %d problems. All are used.", size, len(problems))
    return sorted(problems, key=lambda problem: hashlib.sha256(f"{seed}:{problem.id}".encode()).digest())[
        :size
    ]
