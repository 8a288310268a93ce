"""The report on hinted questions."""

from anchor_evals.experiments.hints.clue_checks import CLUE_MEASURES
from anchor_evals.experiments.hints.findings.cases import FILTERS, badges
from anchor_evals.experiments.hints.findings.results import hint_results, without_forced_pairs
from anchor_evals.experiments.hints.findings.summary import summarise
from anchor_evals.experiments.hints.findings.tables import hint_sections, validity_tables
from anchor_evals.experiments.hints.measures import HINT_MEASURES, NOISE_FLOOR
from anchor_evals.report.findings import Findings


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        results=hint_results,
        summary=summarise,
        sections=hint_sections,
        covered=(*HINT_MEASURES, *CLUE_MEASURES, NOISE_FLOOR),
        validity=validity_tables,
        without_forced=without_forced_pairs,
        main_tables=("hint_accuracy", "transition_counts"),
        filters=FILTERS,
        badges=badges,
    )
