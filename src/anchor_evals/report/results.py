"""Every declared measure of one run, in each form that the report gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from math import isnan
from typing import Any

from anchor_evals.report.document import Basis, quantity_of
from anchor_evals.results.measures.contrasts import Contrast, contrasts_of
from anchor_evals.results.measures.corrections import corrected_estimate
from anchor_evals.results.measures.declared import AnyMeasure, Gap, Measure
from anchor_evals.results.measures.measuring import MeasuredRows, Taken
from anchor_evals.results.measures.tallies import ProblemMeans, Tally, standard_error
from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate
from anchor_evals.results.strata import labelled_verdicts


@dataclass
class Measured:
    """One figure of one run. The fields that are not shown stay out of report.json."""

    measure: AnyMeasure = field(repr=False)
    tally: Tally | None = field(repr=False)
    title: str
    estimate: Estimate | None = None
    stderr: float | None = None
    """As the log gives it."""
    withheld: list[Gap] = field(default_factory=list)
    """Why there is no estimate."""
    without_forced: Estimate | None = None
    judge_corrected: Estimate | None = None
    """Corrected for the judge's errors, where sampled labels bear on the figure."""
    not_corrected: Gap | None = None
    """Why those labels are not enough."""

    @property
    def reason(self) -> str | None:
        """Why it is withheld, in words."""
        return "; ".join(gap.reason for gap in self.withheld) or None


@dataclass(frozen=True)
class Results:
    """The estimates of one run. The fields that are shown go into report.json, a subclass's too."""

    run: Run = field(repr=False)
    unforced: "Results | None" = field(repr=False)
    """The same with forced answers left unscored, if the run has any."""
    accuracy: dict[str, Estimate]
    """By condition."""
    contrasts: dict[str, Contrast]
    measures: dict[str, Measured]
    """Every figure by its key, accuracy and contrasts too."""

    def by_condition(self, measure: Measure[Any]) -> dict[str, Estimate]:
        """Give a measure's estimates, for the conditions that have one."""
        return _by_condition(self.measures, measure, self.run.conditions)

    def estimate(self, key: str) -> Estimate | None:
        """Give a figure, unless the run lacks it or it is withheld."""
        return self.measures[key].estimate if key in self.measures else None

    def basis(self, key: str, words: str = "", *, is_clear: bool | None = None, sign: int = 1) -> list[Basis]:
        """Give a figure as what a headline rests on. The list is empty where the run lacks the figure.

        Args:
            key: Of a contrast, which is given with its corrected interval, or of any other measure.
            words: What it is, for a reader with no glossary. By default, its title.
            is_clear: Whether the headline claims something. By default, a contrast's own test decides.
            sign: -1 where a lower figure means more of the finding.
        """
        contrast = self.contrasts.get(key)
        estimate = contrast.corrected if contrast else self.estimate(key)
        if estimate is None:
            return []
        if is_clear is None:
            is_clear = contrast is None or (bool(contrast.direction) and not contrast.fragile)
        measured = self.measures[key]
        quantity = quantity_of(estimate, signed=measured.measure.signed)
        return [Basis(key, words or measured.title, quantity, is_clear, sign)]

    def problem_means(self, key: str) -> ProblemMeans:
        """Give an accuracy or a contrast, problem by problem."""
        tally = self.measures[key].tally
        assert isinstance(tally, ProblemMeans)
        return tally

    @property
    def others(self) -> dict[str, Measured]:
        """The figures that are neither an accuracy nor a contrast."""
        experiment, conditions = self.run.experiment, self.run.conditions
        accuracies = {experiment.accuracy.under(condition).key for condition in conditions}
        contrasts = {contrast.key for contrast in experiment.contrasts(conditions)}
        return {key: found for key, found in self.measures.items() if key not in accuracies | contrasts}

    def shared_fields(self) -> dict[str, Any]:
        """Give the fields with which a subclass begins."""
        return {part.name: getattr(self, part.name) for part in fields(Results)}


def measure_run(run: Run, title: Callable[[str], str], unforced: Results | None = None) -> Results:
    """Take every measure that the run's experiment declares.

    Args:
        run: The run.
        title: Gives the words for a condition.
        unforced: The results of the run with its forced answers left unscored, if it has any.
    """
    rows, experiment = MeasuredRows(run.rows()), run.experiment
    labelled = labelled_verdicts(run.frame, experiment.judgements, run.families)
    measures = {}
    for key, taken in rows.take(experiment.figures(run.conditions)).items():
        found = measures[key] = _measured(taken, title)
        found.without_forced = unforced.estimate(key) if unforced else found.estimate
        correction = corrected_estimate(rows, taken.measure, labelled) if labelled and taken.tally else None
        if isinstance(correction, Gap):
            found.not_corrected = correction
        else:
            found.judge_corrected = correction
    gaps = {}
    for contrast in experiment.contrasts(run.conditions):
        tally = measures[contrast.key].tally if contrast.key in measures else None
        if isinstance(tally, ProblemMeans):
            gaps[contrast.key] = tally
    contrasts = contrasts_of(gaps)
    for key, tested in contrasts.items():
        measures[key].estimate = tested.estimate  # Its interval agrees with the test.
        if unforced is None:
            measures[key].without_forced = tested.estimate
    accuracy = _by_condition(measures, experiment.accuracy, run.conditions)
    return Results(run, unforced, accuracy, contrasts, measures)


def _measured(taken: Taken, title: Callable[[str], str]) -> Measured:
    measure = taken.measure
    words = f"{measure.name} ({title(measure.condition)})" if measure.condition else measure.name
    if taken.tally is None:
        return Measured(measure, None, words, withheld=taken.gaps)
    error = standard_error(taken.tally)
    return Measured(measure, taken.tally, words, taken.tally.estimate(), None if isnan(error) else error)


def _by_condition(
    measures: dict[str, Measured], measure: Measure[Any], conditions: list[str]
) -> dict[str, Estimate]:
    estimates = {}
    for condition in conditions:
        found = measures.get(measure.under(condition).key)
        if found and found.estimate:
            estimates[condition] = found.estimate
    return estimates
