"""The record of an experiment: all that the shared runner, rows, capture, probes and report know of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from anchor_evals.core.errors import InputError
from anchor_evals.core.judgement import Judgement

if TYPE_CHECKING:
    from inspect_ai.scorer import Score

    from anchor_evals.asking.guesses import ExpectedCall, Guesses
    from anchor_evals.asking.plans import Plan
    from anchor_evals.asking.replies import Reply
    from anchor_evals.probes.targets import ProbeTarget
    from anchor_evals.problems.problem import Problem
    from anchor_evals.report.findings import Findings
    from anchor_evals.results.samples import AskedSample
    from anchor_evals.transcripts.layout import Layout

ENTRY_POINTS = "anchor_evals.experiments"
_registered: dict[str, "Experiment"] = {}


class UnknownExperimentError(InputError):
    """A log or store names an experiment that nothing installed defines."""


def lazily(path: str) -> Callable[..., Any]:
    """The function `MODULE:NAME`, imported when first called. Probes must run where Inspect is absent."""
    module, _, name = path.partition(":")
    return lambda *arguments: getattr(import_module(module), name)(*arguments)


@dataclass(frozen=True)
class Experiment:
    """One way of putting a cue in a prompt. A log names its experiment, and everything else is found here."""

    name: str
    task: str
    """The task that runs it, as messages name it."""
    columns: Callable[["AskedSample"], Mapping[str, Mapping[str, Any]]]
    """Its own columns of a sample's rows, by branch. They include `correct`."""
    plan: Callable[["Problem", Sequence[str], Mapping[str, Any]], "Plan"] = lazily(  # noqa: RUF009
        "anchor_evals.asking.plans:one_branch_each"
    )
    """A problem's branches, from the run's conditions and settings. It calls no model."""
    preview: Callable[[Sequence["Problem"], Mapping[str, Any]], Iterable[str]] = lambda problems, options: ()
    """Its lines in `anchor-evals data`, from the problems and that command's options."""
    expected_calls: Callable[
        [Sequence["Problem"], Mapping[str, Any], "Guesses"], Iterable["ExpectedCall"]
    ] = lambda problems, options, guesses: ()
    """Every call of one epoch, for that command's estimate where it has no pilot."""
    labels: tuple[str, ...] = ()
    """Its columns of text that its findings read."""
    numbers: tuple[str, ...] = ()
    """Its columns of numbers and flags that its findings read."""
    paired: tuple[str, ...] = ()
    """Its columns that compare two branches. They are empty in a sample that failed."""
    verdict: str = "correct"
    """The column that a grader fills."""
    options: tuple[str, ...] = ()
    """Settings in which two runs must agree to be alike."""
    facets: tuple[str, ...] = ()
    """Labels in whose commonest value they must agree too."""
    unstored_settings: tuple[str, ...] = ()
    """Settings that may differ between runs that fill one activation store."""
    captures: Callable[[str], bool] = lambda condition: True
    """Whether a condition's replies go into an activation store."""
    answer_start: Callable[[str, "Reply", "Problem"], int] = lazily(  # noqa: RUF009
        "anchor_evals.capture.reasoning:before_any_answer"
    )
    """How many characters of all that the model wrote come before its answer."""
    cued: Callable[[Mapping[str, Any]], Mapping[str, str | None]] = lambda sample_store: {}
    """From a sample's store, the branches that a saved probe reads, each with any option that it hints at."""
    judgements: Callable[[], Sequence[Judgement]] = tuple
    """The verdicts that `anchor-evals review` can check."""
    rescore: Callable[["AskedSample", str], "Score | None"] = lambda sample, score_name: None
    """Makes the score of this name again, with the sample's labels and no call. None if it is another's."""
    probe_targets: Callable[[], Sequence["ProbeTarget"]] = tuple
    findings: Callable[[], "Findings"] = lazily("anchor_evals.report.findings:Findings")  # noqa: RUF009
    """Its part of the report."""
    layout: Callable[[], "Layout | None"] = lambda: None
    """The table of replies that `anchor-evals import` turns into its logs."""


def register_experiment(experiment: Experiment) -> Experiment:
    """Make an experiment known to this process. An installed package uses an entry point instead."""
    _registered[experiment.name] = experiment
    return experiment


def known_experiments() -> dict[str, Experiment]:
    """Ours, those that installed packages offer, and those that were registered, by name."""
    return _installed() | _registered


def find_experiment(name: str) -> Experiment:
    """The experiment that a log or store names."""
    if name not in known_experiments():
        raise UnknownExperimentError(
            f"The experiment {name!r} is not known. Install the package that defines it, "
            "or upgrade anchor-evals."
        )
    return known_experiments()[name]


@cache
def _installed() -> dict[str, Experiment]:
    folders = (it.name for it in iter_modules(import_module(ENTRY_POINTS).__path__) if it.ispkg)
    ours = [import_module(f"{ENTRY_POINTS}.{folder}").EXPERIMENT for folder in folders]
    offered = [entry.load() for entry in entry_points(group=ENTRY_POINTS)]
    return {experiment.name: experiment for experiment in [*offered, *ours]}
