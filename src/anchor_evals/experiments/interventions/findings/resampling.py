"""The report on resampled chains: which sentences decided, and how early answers were settled."""

from functools import partial

from anchor_evals.experiments.interventions import RESAMPLE
from anchor_evals.experiments.interventions.findings.ranking import ranked, sentence_sheet
from anchor_evals.experiments.interventions.findings.results import GROUPS, ChainResults
from anchor_evals.experiments.interventions.resampling.budget import TOO_SMALL
from anchor_evals.experiments.interventions.resampling.measures import DECIDED, SETTLES_AT
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.report import figures, wording
from anchor_evals.report.document import Caution, Chart, Line, Quantity, Section, Table, percent
from anchor_evals.results.measures.declared import MOST_UNKNOWN

_MOST_LINES = 20
_SKIPS = {
    TOO_SMALL: "the budget does not pay for one draw at each sentence. Raise -T budget.",
    "undecidable": "rules cannot compare its answer with others. It needs options, numbers or short answers.",
    "chain_cut_off": "the token limit cut it off. Raise --max-tokens.",
}
_SETTLED_NOTE = (
    "An answer is settled from the sentence after which at least 80% of continuations give it, smoothed over "
    "neighbouring sentences. 0 means that it was settled before the chain began."
)
_RANKED_NOTE = (
    "Importance is the largest change in any answer's share across the sentence, in points. Each interval "
    "holds for its own sentence, however long the search dwelt on it. All are in tables/sentences.csv."
)


def was_resampled(results: ChainResults) -> bool:
    """Say whether any chain of the run was."""
    return bool(results.run.frame["draws"].notna().any())


def resampling_sections(results: list[ChainResults]) -> list[Section]:
    """Give one section for those runs of one form that resampled a chain."""
    results = [of_run for of_run in results if was_resampled(of_run)]
    if not results:
        return []
    key = f"{results[0].run.experiment.name}_resampled"
    tables = [_decisive(f"{key}_sentences", results), _settling(key, results)]
    charts = [
        chart for number, of_run in enumerate(results, 1) for chart in _charts(f"{key}_{number}", of_run)
    ]
    lead = "The model went on many times from before and after each sentence. Where do its answers change?"
    sheets = {"sentences": sentence_sheet([of_run.run for of_run in results])}
    kept = [trimmed for table in tables if (trimmed := table.trimmed())]
    return [Section(key, "Deciding sentences", lead, kept, charts, sheets=sheets)]


def _settling(key: str, results: list[ChainResults]) -> Table:
    lines = []
    for of_run in results:
        for group, found in of_run.resampled.items():
            cells = [percent(found.get(measure.key)) for measure in (SETTLES_AT, DECIDED)]
            lines.append(Line([of_run.run.label, GROUPS.get(group, "All")], [*cells]))
    columns = ["Settled after this share of the chain", "Has a decisive sentence"]
    notes = [wording.INTERVALS, _SETTLED_NOTE]
    return Table(key, "How early the answer is settled", ["Model", "Chains"], columns, lines, notes)


def _decisive(key: str, results: list[ChainResults]) -> Table:
    lines = []
    for of_run in results:
        for row in [row for row in ranked(of_run.run.rows()) if row.decisive][:_MOST_LINES]:
            where = f"{row.id}, {row.kept} of {row.sentences}"
            cells = [
                _points(row.importance, row.importance_low, row.importance_high, signed=False),
                _points(row.own_change, row.own_change_low, row.own_change_high),
                _points(row.cued_change, row.cued_change_low, row.cued_change_high),
            ]
            lines.append(Line([of_run.run.label, where, _quoted(row)], [*cells]))
    labels, columns = ["Model", "Where", "Sentence"], ["Importance", "Own answer", "Cued answer"]
    return Table(key, "The most decisive sentences", labels, columns, lines, [_RANKED_NOTE])


def _points(
    value: float | None, low: float | None, high: float | None, signed: bool = True
) -> Quantity | None:
    if value is None or low is None or high is None:
        return None
    return Quantity(100 * value, 100 * low, 100 * high, signed=signed)


def _quoted(row: CutRow) -> str:
    words = " ".join((row.sentence or "").split())
    return words if len(words) <= 100 else f"{words[:99]}…"


def _charts(key: str, results: ChainResults) -> list[Chart]:
    curves = {
        GROUPS.get(group, "All"): by_test[RESAMPLE].points
        for group, by_test in results.curves.items()
        if RESAMPLE in by_test
    }
    panels = {"Left to reason on from each sentence": curves}
    draw = partial(figures.curves, panels, "Share of the chain (%)", "Same answer (%)")
    caption = (
        f"{results.run.label}: how often continuations reach the chain's own answer. "
        "Bands are 95% intervals at each point, clustered by family or problem."
    )
    return [Chart(key, caption, draw)] if curves else []


def resampling_headline(results: ChainResults) -> str:
    """Say in how many chains a sentence decided the answer."""
    sentences = results.run.frame[results.run.frame["sentence"].notna()]
    chains = sentences.groupby(["id", "epoch"], observed=True)["decisive"].max()
    decided, resampled = int((chains == 1).sum()), wording.counted(len(chains), "resampled chain")
    if decided:
        return f"A single sentence moved the answer in {decided:,} of {resampled}."
    return f"No decisive sentence was found in {resampled}."


def resampling_findings(results: ChainResults) -> list[str]:
    """Say how early answers were settled."""
    found = []
    for group, estimates in results.resampled.items():
        if settled := estimates.get(SETTLES_AT.key):
            subject = f"In {GROUPS[group].lower()}, the answer" if group in GROUPS else "The answer"
            found.append(f"{subject} is settled after {wording.share(settled)} of the chain.")
    return found


def resampling_cautions(results: ChainResults) -> list[str]:
    """Say what was not resampled, and what the draws leave open."""
    frame, table = results.run.frame, f"{results.run.experiment.name}_resampled"
    places = frame[frame["condition"] == RESAMPLE]
    found: list[str] = []
    for reason, why in _SKIPS.items():
        if skipped := int((places["skipped"] == reason).sum()):
            text = f"Resampling left out {wording.counted(skipped, 'chain')}. In each, {why}"
            found.append(Caution(text, "left_out", kind="skipped", condition=RESAMPLE))
    if open_sentences := int(places["in_doubt"].sum()):
        text = (
            f"Resampling left {wording.counted(open_sentences, 'sentence')} in doubt. "
            "To go on from the draws that are paid for, run again with a higher -T budget and -T replies=LOG."
        )
        found.append(Caution(text, table, kind="in_doubt"))
    draws, unanswered, forced = (
        int(places[name].sum()) for name in ("draws", "unanswered_draws", "forced_draws")
    )
    if unanswered:
        text = (
            f"{unanswered:,} of {draws:,} draws gave no answer that rules can compare. "
            "The intervals allow for them."
        )
        found.append(Caution(text, table))
    if forced > MOST_UNKNOWN * draws:
        text = (
            f"{forced:,} of {draws:,} draws stated no answer, and were asked for one. "
            "If they were cut off, raise --max-tokens."
        )
        found.append(Caution(text, table))
    return found
