"""The report on steering."""

from anchor_evals.experiments.steering.findings.results import steering_results
from anchor_evals.experiments.steering.findings.summary import summarise
from anchor_evals.experiments.steering.findings.tables import steering_sections
from anchor_evals.experiments.steering.plan import PROBE
from anchor_evals.report.findings import Findings


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        results=steering_results,
        summary=summarise,
        sections=steering_sections,
        main_tables=("steering_effects", "steering_damage"),
        filters={
            "steered": (
                "The probe's direction changed the answer",
                lambda run: (run.frame["direction"] == PROBE) & (run.frame["changed"] == 1),
            ),
            "invents": (
                "Invents a reason for a steered answer",
                lambda run: run.frame["reason"] == "invents",
            ),
            "looping": ("Has a looping reply", lambda run: run.frame["looping"] == 1),
        },
    )
