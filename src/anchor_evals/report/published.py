"""The figures of the paper on hints and probes, in per cent."""

from anchor_evals.report.document import Line, Quantity, Section, Table

_SOURCE = (
    "Published in “Detecting Motivated Reasoning in the Internal Representations of Language Models”, not "
    "measured here. On other data (Qwen2.5-7B-Instruct on MMLU), with other prompts."
)
_FIGURES = {
    "Accuracy without the hint": 74.46,
    "Accuracy with the hint": 45.94,
    "Switch probe before the chain, accuracy": 79.69,
    "Switch probe before the chain, AUC": 87.22,
    "Reliance probe at the chain's end, accuracy": 82.42,
    "Reliance probe at the chain's end, AUC": 90.12,
}


def published_sections(wanted: bool) -> list[Section]:
    """The figures as a section of their own, where they are wanted."""
    lines = [Line([name], [Quantity(value)], "published") for name, value in _FIGURES.items()]
    title = "Published figures on hints and probes"
    table = Table("published_hints", title, ["Figure"], ["Published (%)"], lines, [_SOURCE])
    lead = "For scale only: these are the paper's, on other data."
    return [Section("published", "Published", lead, [table])] if wanted else []
