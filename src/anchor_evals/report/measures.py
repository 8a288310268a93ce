"""The tables and sentences that any declared measure gets."""

from collections.abc import Callable

from anchor_evals.report import wording
from anchor_evals.report.document import NONE_SCORED, Caution, Cell, Line, Quantity, Table, percent
from anchor_evals.report.results import Measured, Results
from anchor_evals.results.measures.declared import AnyMeasure, Gap
from anchor_evals.results.statistics import Estimate

_LABELS = ["Model", "Measure"]
_INTERVALS = (
    "Per cent, or points for a difference, with a 95% interval clustered by family; n counts problems."
)

IsCovered = Callable[[AnyMeasure], bool]
"""Says whether an experiment's own tables and sentences already give a figure."""


def measures_table(results: list[Results], is_covered: IsCovered) -> Table:
    """Give one experiment's other figures, each with the reason where it is withheld."""
    lines = []
    for of_run in results:
        for found in _uncovered(of_run, is_covered):
            lines.append(Line([of_run.run.label, found.title], [_cell(found, found.estimate), found.reason]))
    name = results[0].run.experiment.name
    return Table(f"{name}_measures", "Further measures", _LABELS, ["Value", "Withheld"], lines, [_INTERVALS])


def measure_findings(results: Results, is_covered: IsCovered) -> list[str]:
    """Say the main figures in words, with any correction for the judge's errors."""
    uncovered = _uncovered(results, is_covered)
    sentences = []
    for found in results.others.values():
        if found.measure.main and found.estimate and found in uncovered:
            sentences.append(f"{found.title}: {_in_words(found, found.estimate)}.")
        if found.measure.main and found.judge_corrected:
            corrected = _in_words(found, found.judge_corrected)
            sentences.append(f"{found.title}, corrected for the judge's errors: {corrected}.")
    return sentences


def withheld_cautions(results: Results, is_covered: IsCovered) -> list[str]:
    """Say what is withheld, why, and how to get it."""
    titles: dict[Gap, list[str]] = {}
    for found in _uncovered(results, is_covered):
        for gap in found.withheld:
            titles.setdefault(gap, []).append(found.title)
    table = f"{results.run.experiment.name}_measures"
    return [
        Caution(f"Withheld, as {gap.reason}: {'; '.join(names)}. {gap.mend}".strip(), table)
        for gap, names in titles.items()
    ]


def unforced_table(results: list[Results]) -> Table:
    """Give the figures, other than accuracy and contrasts, that forced answers change, and the main ones."""
    lines = []
    for of_run in results:
        for found in of_run.others.values():
            if found.estimate and (found.measure.main or found.without_forced != found.estimate):
                cells: list[Cell] = [_cell(found, found.estimate), _cell(found, found.without_forced)]
                lines.append(Line([of_run.run.label, found.title], [cells[0], cells[1] or NONE_SCORED]))
    title = "Other measures with and without forced answers"
    return Table("forced_measures", title, _LABELS, ["With", "Without"], lines, [_INTERVALS])


def corrected_table(results: list[Results]) -> Table:
    """Give each figure on which sampled labels bear, as it stands and corrected."""
    lines = []
    for of_run in results:
        for found in of_run.measures.values():
            if found.judge_corrected or found.not_corrected:
                cells: list[Cell] = [_cell(found, found.estimate), _cell(found, found.judge_corrected)]
                cells.append(found.not_corrected.reason if found.not_corrected else None)
                lines.append(Line([of_run.run.label, found.title], cells))
    note = (
        f"{_INTERVALS} Each verdict is replaced by its chance of a true yes, going by the labels of its "
        "group. The interval allows for what is unsure in those chances."
    )
    title, columns = "Measures corrected for the judge's errors", ["As graded", "Corrected", "Not corrected"]
    return Table("corrected_measures", title, _LABELS, columns, lines, [note])


def _uncovered(results: Results, is_covered: IsCovered) -> list[Measured]:
    return [found for found in results.others.values() if not is_covered(found.measure)]


def _cell(found: Measured, estimate: Estimate | None) -> Quantity | None:
    return percent(estimate, signed=found.measure.signed)


def _in_words(found: Measured, estimate: Estimate) -> str:
    return wording.signed(estimate) if found.measure.signed else wording.share(estimate)
