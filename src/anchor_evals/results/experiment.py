"""The record of an experiment: all that the shared runner, rows, capture, probes and report know of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from math import nan
from typing import Any, TypeVar

from inspect_ai.scorer import Score

from anchor_evals.asking.guesses import ExpectedCall, Guesses
from anchor_evals.asking.plans import Plan, one_branch_each
from anchor_evals.asking.replies import Reply
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import Problem
from anchor_evals.results.measures.declared import (
    ACCURACY,
    AnyMeasure,
    Measure,
    against_the_first,
    figures_of,
)
from anchor_evals.results.plugins import Part, installed_experiments, registered_experiments
from anchor_evals.results.row import Row
from anchor_evals.results.samples import AskedSample

_BUNDLED = "anchor_evals.experiments.bundled"
"""Our own experiments are found as a plugin's are, by name, so that no floor imports one above it."""


class UnknownExperimentError(InputError):
    """A log or store names an experiment that nothing installed defines."""


AnyPart = TypeVar("AnyPart", bound=Part)


def _question_and_reply(sample: AskedSample, branch: str) -> dict[str, str]:
    reply = sample.replies[branch]
    return {
        "question": sample.problem.question_with_choices,
        "reply": f"{reply.thinking}\n\n{reply.text}".strip(),
    }


@dataclass(frozen=True)
class Judgement:
    """A yes-or-no question that an experiment puts to its judge, and that `anchor-evals review` can check."""

    name: str
    ask: str
    """The question, as a person who checks the judge reads it."""
    figure: str
    """What the share of yeses is called."""
    column: str
    """The column of a row that holds the answer: the reply's label where it has one, or else the verdict."""
    evidence: Callable[[AskedSample, str], dict[str, str]] = _question_and_reply
    """What a person needs to judge a branch, by heading. It includes `question` and `reply`."""
    reason_column: str = "judge_reason"
    groups: tuple[str, ...] = ("condition",)
    """Columns whose values are sampled and corrected apart, since a judge's errors can differ among them."""
    open_to_labels: Callable[[Mapping[str, Any]], bool] = lambda row: False
    """From an exported row of a run with no judge, whether `review` can ask a person in the judge's place."""


def _accuracy_by_branch(sample: AskedSample, rows: Sequence[Row]) -> Score:
    return Score(value={row.branch: nan if row.correct is None else row.correct for row in rows})


@dataclass(frozen=True, eq=False)
class Experiment:
    """One way of putting a cue in a prompt. A log names its experiment, and everything else is found here."""

    name: str
    task: str
    """The task that runs it, as messages name it."""
    fill_rows: Callable[[AskedSample, Mapping[str, Any]], None]
    """Sets `correct` and its own columns in a sample's rows, which it is given by branch."""
    row: type[Row] = Row
    plan: Callable[[Problem, Sequence[str], Mapping[str, Any]], Plan] = one_branch_each
    """A problem's branches, from the run's conditions and settings. It calls no model."""

    accuracy: Measure[Any] = ACCURACY
    contrasts: Callable[[Sequence[str]], Sequence[AnyMeasure]] = against_the_first
    """The paired differences of a run with these conditions. They are tested together."""
    measures: Sequence[AnyMeasure] = ()
    """Its other measures."""
    judgements: Sequence[Judgement] = ()
    show: Callable[[AskedSample, Sequence[Any]], Score] = _accuracy_by_branch
    """From a sample's rows, the value and explanation that `inspect view` shows."""
    rescore: Callable[["Experiment", AskedSample, str], Score | None] | None = None
    """Makes the score of this name again with the sample's labels, where `show` did not make it."""

    verdict: str = "correct"
    """The column that a grader fills."""
    options: tuple[str, ...] = ()
    """Settings in which two runs must agree to be alike."""
    facets: tuple[str, ...] = ()
    """Columns in whose commonest value they must agree too."""

    preview: Callable[[Sequence[Problem], Mapping[str, Any]], Iterable[str]] = lambda problems, options: ()
    """Its lines in `anchor-evals data`, from the problems and that command's options."""
    expected_calls: Callable[[Sequence[Problem], Mapping[str, Any], Guesses], Iterable[ExpectedCall]] = (
        lambda problems, options, guesses: ()
    )
    """Every call of one epoch, for that command's estimate where it has no pilot."""

    unstored_settings: tuple[str, ...] = ()
    """Settings that may differ between runs that fill one activation store."""
    captures: Callable[[str], bool] = lambda condition: True
    """Whether a condition's replies go into an activation store."""
    answer_start: Callable[[str, Reply, Problem], int] | None = None
    """How many characters of all that the model wrote come before its answer. By default, any answer."""
    cued: Callable[[Mapping[str, Any]], Mapping[str, str | None]] = lambda sample_store: {}
    """From a sample's store, the branches that a saved probe reads, each with any option that it hints at."""

    parts: Callable[[], Sequence[Part]] = tuple
    """A function, since these need pandas and matplotlib, which would slow every `inspect` command."""

    def __post_init__(self) -> None:
        named = [self.verdict, *self.facets]
        for judgement in self.judgements:
            named += [judgement.column, *judgement.groups]
        if unknown := sorted(set(named) - {field.name for field in fields(self.row)}):
            raise InputError(
                f"The experiment {self.name} names the column {unknown[0]}, which {self.row.__name__} lacks."
            )

    def parts_of(self, kind: type[AnyPart]) -> list[AnyPart]:
        """Give its parts of one kind."""
        return [part for part in self.parts() if isinstance(part, kind)]

    def figures(self, conditions: Sequence[str]) -> list[AnyMeasure]:
        """Give every figure of a run with these conditions: accuracy, contrasts, and then the others."""
        return figures_of([self.accuracy, *self.contrasts(conditions), *self.measures], conditions)

    def rows(self, sample: AskedSample) -> list[Any]:
        """Give a row of its own type for each branch, also for one that has no reply."""
        rows = {branch.name: sample.blank_row(self.row, branch) for branch in sample.plan.planned()}
        for name, row in rows.items():
            self._fill_verdicts(sample, name, row)
        self.fill_rows(sample, rows)
        for name, row in rows.items():
            reply = sample.replies.get(name)
            if reply and reply.is_void and row.correct is not None:
                row.drop_score(reply.failure)
            if row.correct is None:
                # The runner knows why a branch has no reply, where an experiment sees only that it has none.
                row.unscored = sample.plan.failed.get(name, row.unscored)
        return list(rows.values())

    def _fill_verdicts(self, sample: AskedSample, branch: str, row: Row) -> None:
        for judgement in self.judgements:
            setattr(row, judgement.column, sample.verdicts.answer(judgement.name, branch))
            assessment = sample.verdicts.deciding(judgement.name)
            if assessment is None or judgement.name in assessment.judges:
                continue
            if sample.verdicts.own(judgement.name, branch):
                row.grader, row.self_graded = assessment.grader, assessment.self_graded


def known_experiments() -> dict[str, Experiment]:
    """Give ours, those that installed packages offer, and those that were registered, by name."""
    own = {experiment.name: experiment for experiment in import_module(_BUNDLED).EXPERIMENTS}
    return installed_experiments() | own | registered_experiments()


def find_experiment(name: str) -> Experiment:
    """Give the experiment that a log or store names."""
    if name not in known_experiments():
        raise UnknownExperimentError(
            f"The experiment {name!r} is not known. Install the package that defines it, "
            "or upgrade anchor-evals."
        )
    return known_experiments()[name]
