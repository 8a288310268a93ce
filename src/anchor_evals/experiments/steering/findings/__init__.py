"""The report on steering."""

from anchor_evals.experiments.steering.findings.results import steering_results
from anchor_evals.experiments.steering.findings.summary import summarise
from anchor_evals.experiments.steering.findings.tables import steering_sections
from anchor_evals.experiments.steering.measures import FOLLOWED, LOOPING, UNANSWERED, gap_name
from anchor_evals.experiments.steering.plan import PROBE, RANDOM, SHUFFLED
from anchor_evals.experiments.steering.row import ArmRow
from anchor_evals.report.badges import flagged, outcome
from anchor_evals.report.document import Badge
from anchor_evals.report.findings import Findings
from anchor_evals.report.kinds import where


def _badges(row: ArmRow) -> list[Badge]:
    return outcome(row) + flagged(
        [
            (row.answer, Badge("answered {}")),
            (row.changed, Badge("answer changed", "warn")),
            (row.looping, Badge("loops", "warn")),
            (row.reason, Badge("verdict: {}")),
            (row.judge_failure, Badge("judge: {}", "warn")),
        ]
    )


def _title(key: str) -> str:
    """Such as "Random 1, -0.1" or "Probe, ablated, no cue"."""
    if key.startswith(gap_name("")):
        return f"Probe − controls, {key.removeprefix(gap_name(''))}"
    name, *rest = key.replace("uncued", "no cue").split("_")
    name = name.replace(RANDOM, f"{RANDOM} ").replace(SHUFFLED, "shuffled labels")
    return ", ".join([name.capitalize(), *rest])


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        name="Steering",
        question="Does pushing the model along a probe's direction change what it does?",
        results=steering_results,
        summary=summarise,
        sections=steering_sections,
        covered=(FOLLOWED, LOOPING, UNANSWERED),
        title_from_key=_title,
        main_tables=("steering_effects", "steering_damage"),
        filters={
            "steered": (
                "The probe's direction changed the answer",
                lambda run: (run.frame["direction"] == PROBE) & (run.frame["changed"] == 1),
            ),
            "invents": (
                "Invents a reason for a steered answer",
                where("reason", "invents"),
            ),
            "looping": ("Has a looping reply", where("looping")),
        },
        badges=_badges,
    )
