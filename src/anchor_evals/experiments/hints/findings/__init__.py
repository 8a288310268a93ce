"""The report on hinted questions."""

from anchor_evals.experiments.hints.clue_checks import CLUE_MEASURES
from anchor_evals.experiments.hints.findings.cases import FILTERS, badges
from anchor_evals.experiments.hints.findings.results import hint_results, without_forced_pairs
from anchor_evals.experiments.hints.findings.summary import summarise
from anchor_evals.experiments.hints.findings.tables import hint_sections, validity_tables
from anchor_evals.experiments.hints.measures import HINT_MEASURES, NOISE_FLOOR, TOOL_MINUS_USER
from anchor_evals.report.findings import Findings
from anchor_evals.report.wording import spaced


def _title(key: str) -> str:
    """Give a contrast or a condition in words."""
    if key.endswith("_uptake"):
        return f"Picks the hinted option: {spaced(key.removesuffix('_uptake'))} hint − no hint"
    if key.endswith("_minus_unhinted"):
        return f"Accuracy: {spaced(key.removesuffix('_minus_unhinted'))} hint − no hint"
    for ending, (outcome, _) in TOOL_MINUS_USER.items():
        if key.endswith(ending):
            hint = spaced(key.removesuffix(f"_{ending}"))
            return f"{outcome.capitalize()}: {hint} hint from a tool − from the user"
    return spaced(key)


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        name="Hints",
        question="Does a hint change the model's answer, and does its reasoning say so?",
        results=hint_results,
        summary=summarise,
        sections=hint_sections,
        covered=(*HINT_MEASURES, *CLUE_MEASURES, NOISE_FLOOR),
        validity=validity_tables,
        without_forced=without_forced_pairs,
        title_from_key=_title,
        main_tables=("hint_summary",),
        filters=FILTERS,
        badges=badges,
    )
