"""The arguments that every task takes, declared once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.arguments import with_arguments_explained, with_parameters
from anchor_evals.core.errors import check_flag
from anchor_evals.core.paths import logged_faithfully
from anchor_evals.experiments.building import RepliesArg
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language, ProblemSet
from anchor_evals.results.run_info import RunInfo


@dataclass(frozen=True, kw_only=True)
class Common:
    """The arguments of every task.

    Args:
        dataset: `twists`, `knots`, a file, a folder, a hub set, `task:NAME`, an Inspect `Dataset` or `Task`.
        language: Of the prompts to the model under test, and of the bundled sets: `en` or `zh`.
        templates: A folder of prompts that replace ours, and of your own conditions and hints.
        seed: Fixes the bundled sets, the `size` sample, and whatever the experiment draws.
        size: How many problems to generate, or to sample from another source.
        difficulty: Of `knots`, from 1 to 5. 3 by default.
        columns: Our field names -> the source's columns.
        encoding: Of text files.
        subjects: Which categories to keep, such as MMLU subjects.
        replies: Earlier logs, whose finished replies are reused where the request is the same.
        same_model: The logs in `replies` are of these very models, though their servers had other addresses.
    """

    dataset: DatasetArg = "twists"
    language: Language = "en"
    templates: str | Path | None = None
    seed: int = 0
    size: int | None = None
    difficulty: int | None = None
    columns: ColumnsArg = None
    encoding: str = "utf-8-sig"
    subjects: str | Sequence[str] | None = None
    replies: RepliesArg = None
    same_model: bool = False

    @property
    def selection(self) -> dict[str, Any]:
        """For a log's settings: which of the source's problems were asked for."""
        return {"size": self.size, "subjects": self.subjects}

    def problems(self) -> ProblemSet:
        """Read the problems that these arguments name."""
        return load_problems(**{name: getattr(self, name) for name in signature(load_problems).parameters})


def experiment_task(make: Callable[..., Task]) -> Callable[..., Task]:
    """As `@task`, for a function whose first parameter is `Common`. The task takes its fields by name."""
    common, (_, *own) = signature(Common).parameters, signature(make).parameters.values()

    def build(**arguments: Any) -> Task:
        shared = Common(**{name: arguments.pop(name) for name in common})
        check_flag("same_model", shared.same_model)
        built = make(shared, **arguments)
        if shared.same_model:
            info = RunInfo.of_task(built).model_copy(update={"same_model": True})
            built.metadata = (built.metadata or {}) | info.as_metadata()
        return built

    build.__module__ = make.__module__
    # Without a place for unknown arguments, Inspect would drop a mistyped one and only warn.
    parameters = [*own, *common.values(), Parameter("unknown", Parameter.VAR_KEYWORD)]
    build.__doc__ = with_arguments_explained(make, parameters, Common)
    return logged_faithfully(task(with_parameters(build, make.__name__, parameters)))
