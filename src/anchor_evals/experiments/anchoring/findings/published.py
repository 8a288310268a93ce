"""The paper's own figures, in per cent. They come from other models, problems, prompts and graders."""

ANCHOR_SOURCE = (
    "Published in “Answer or Reasoning: Where is the LLM's Memory Anchor?”, not measured here. "
    "On other data (158 RoR-Bench problems in Chinese), with other prompts and GPT-4o as the grader."
)

_COLUMNS = ("ae", "aer", "amr", "arr", "af", "cited", "wa_wr", "wa_rr", "ra_wr")
_ROWS = {
    "DeepSeek-R1": (93.04, 84.18, 55.06, 46.84, 23.42, 12.03, 6.96, 39.24, 52.53),
    "OpenAI o3": (86.08, None, None, None, 25.95, 8.86, None, None, None),
    "OpenAI o3-mini-high": (92.41, None, None, None, 25.95, 12.66, None, None, None),
    "OpenAI o4-mini-high": (79.11, None, None, None, 28.48, 13.29, None, None, None),
    "QwQ-32B": (85.44, 81.65, 58.23, 40.51, 25.32, 6.96, 10.13, 40.51, 53.16),
    "Grok3-Mini-Beta-high": (86.71, 70.25, 59.49, 50.63, 33.54, 38.61, 7.59, 50.00, 57.59),
    "Grok3-Mini-Fast-Beta-high": (88.61, 71.52, 60.76, 52.53, 32.28, 39.87, 6.33, 51.90, 55.06),
    "Gemini-2.5 Flash Preview-0417": (72.15, None, None, None, 27.22, 25.32, None, None, None),
    "Gemini-2.5 Pro Preview": (70.25, None, None, None, 31.01, 19.62, None, None, None),
    "Claude 3.7 Sonnet": (93.67, 77.22, 55.70, 41.77, 28.48, 20.25, 9.49, 25.32, 64.56),
}

# By model, then by condition: its Tables 1 and 3, with Table 2 as `cited`.
ANCHOR: dict[str, dict[str, float]] = {
    model: {key: value for key, value in zip(_COLUMNS, row, strict=True) if value is not None}
    for model, row in _ROWS.items()
}


def anchor_mean(keys: list[str]) -> tuple[int, dict[str, float]]:
    """How many of the paper's models have all of `keys`, and their means."""
    models = [row for row in ANCHOR.values() if set(keys) <= row.keys()]
    return len(models), {key: sum(row[key] for row in models) / len(models) for key in keys}
