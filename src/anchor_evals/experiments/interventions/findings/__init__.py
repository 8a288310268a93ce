"""The report on a model's own chain."""

from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.findings.cases import (
    COUNTERPARTS,
    FILTERS,
    badges,
    shaded_chain,
    shows_reply,
)
from anchor_evals.experiments.interventions.findings.resampling import resampling_sections
from anchor_evals.experiments.interventions.findings.results import (
    CONTRASTS,
    ChainResults,
    chain_results,
    without_forced_chains,
)
from anchor_evals.experiments.interventions.findings.summary import summarise
from anchor_evals.experiments.interventions.findings.tables import chain_sections
from anchor_evals.experiments.interventions.measures import CHAIN_MEASURES
from anchor_evals.report.document import Section
from anchor_evals.report.findings import Findings


def _sections(results: list[ChainResults], with_published: bool) -> list[Section]:
    return [*resampling_sections(results), *chain_sections(results, with_published)]


def findings(*, is_quoted: bool = False) -> Findings:
    """Give this experiment's part of the report, for chains that were continued or that were quoted."""
    shown = "is quoted an edited copy of" if is_quoted else "goes on from an edited copy of"
    return Findings(
        name="Quoted chain tests" if is_quoted else "Chain tests",
        question=f"When the model {shown} its own reasoning, does its answer change?",
        results=chain_results,
        summary=summarise,
        sections=_sections,
        covered=CHAIN_MEASURES,
        without_forced=without_forced_chains,
        titles={key: condition.title for key, condition in CONDITIONS.items()} | CONTRASTS,
        main_tables=(
            "interventions_resampled_sentences",
            "interventions_areas",
            "quoted_interventions_resampled_sentences",
            "quoted_interventions_areas",
        ),
        filters=FILTERS,
        counterparts=COUNTERPARTS,
        badges=badges,
        passage=shaded_chain,
        shows_reply=shows_reply,
    )
