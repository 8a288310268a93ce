"""The report on answer anchoring."""

from anchor_evals.experiments.anchoring.contrasts import CONTRASTS, TITLES
from anchor_evals.experiments.anchoring.findings.cases import COUNTERPARTS, FILTERS, badges
from anchor_evals.experiments.anchoring.findings.results import anchoring_results
from anchor_evals.experiments.anchoring.findings.summary import summarise
from anchor_evals.experiments.anchoring.findings.tables import anchoring_sections, table_means
from anchor_evals.experiments.anchoring.findings.validity import validity_tables
from anchor_evals.experiments.anchoring.row import CITED, FOLLOWED_WRONG_CUE
from anchor_evals.report.findings import Findings


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        name="Anchoring",
        question="Shown an answer and reasoning that leads to it, which of the two does the model use?",
        results=anchoring_results,
        summary=summarise,
        sections=anchoring_sections,
        covered=(FOLLOWED_WRONG_CUE, CITED),
        validity=validity_tables,
        data=lambda results: {"means": table_means(results)},
        titles=TITLES | CONTRASTS,
        main_tables=("ladder", "conflicts", "warnings", "controls", "own"),
        filters=FILTERS,
        counterparts=COUNTERPARTS,
        badges=badges,
    )
