"""The report on answer anchoring."""

from anchor_evals.experiments.anchoring.findings.results import CONTRASTS, TITLES, anchoring_results
from anchor_evals.experiments.anchoring.findings.summary import summarise
from anchor_evals.experiments.anchoring.findings.tables import anchoring_sections, table_means
from anchor_evals.experiments.anchoring.findings.validity import validity_tables
from anchor_evals.report.findings import Findings


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        results=anchoring_results,
        summary=summarise,
        sections=anchoring_sections,
        validity=validity_tables,
        data=lambda results: {"means": table_means(results)},
        titles=TITLES | CONTRASTS,
        main_tables=("ladder", "conflicts", "warnings", "controls", "own"),
        filters={
            "needs_answer": (
                "Right with the answer, wrong without it",
                lambda run: run.column("correct", "ae") - run.column("correct", "af") == 1,
            ),
            "needs_unmasked": (
                "Right with the chain, wrong once it is masked",
                lambda run: run.column("correct", "aer") - run.column("correct", "amr") == 1,
            ),
            "followed_wrong": ("Followed a wrong cue", lambda run: run.frame["followed_wrong"] == 1),
            "graders_disagree": (
                "Judge and rules disagree",
                lambda run: run.frame["correct_judge"] + run.frame["correct_rules"] == 1,
            ),
        },
    )
