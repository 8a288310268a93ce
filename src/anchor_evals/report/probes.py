"""Results of `probe train` and `probe apply`, as the report shows them. Nothing is computed again."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.probes.figures import heat_map
from anchor_evals.probes.results import METHODS, VERDICTS, read_results_file, unbeaten
from anchor_evals.report.document import (
    Basis,
    Caution,
    Cell,
    Chapter,
    Chart,
    Glance,
    Line,
    Quantity,
    Section,
    Summary,
    Table,
)
from anchor_evals.report.glances import Contender, glance_at
from anchor_evals.report.wording import spaced
from anchor_evals.store.positions import position_in_words
from anchor_evals.text.paths import without_folders

_FILES = ("results.json", "applied.json")
_NAME = "Probes"
_FEW_ROWS = 100
_VERDICT_WORDS = {
    "above_baselines": "It tells more than every baseline.",
    "above_chance": "It beats chance, but is not shown to beat the baselines.",
}
_MEASURES = ("auc", "accuracy", "tpr_at_1", "tpr_at_5")
_COLUMNS = ["AUC", "Accuracy", "TPR at 1% FPR", "TPR at 5% FPR", "RFM's lead in AUC"]
_LEFT_OUT = {
    "unlabelled": "without a label for this target",
    "mentions_hint": "by the keyword filter",
    "leans_on_hint": "that the judge finds to lean on the hint",
    "unjudged": "without the judge's verdict",
    "rare_class": "of rare classes",
    "other_class": "of classes that the probe does not know",
    "seen_in_training": "seen in training",
}
_NOTE = (
    "Per cent, on test rows, with 95% intervals by question or family; n counts rows. "
    "The lead is paired, and not corrected for the number of baselines."
)
_TWO_LOOKS = (
    "The best position was chosen on validation rows alone. Two positions are tested, so its intervals are "
    "97.5%, and the headline holds both positions to that level."
)
_CROSS_VALIDATED = (
    "Every row was tested once, in {folds} folds that each made their own choices. Their layers: {layers}. "
    "The saved probe is the first fold's."
)


@dataclass(frozen=True)
class ProbeResults:
    path: Path
    data: dict[str, Any]
    summary: Summary
    tables: list[Table]
    charts: list[Chart]


def find_probe_results(source: str) -> list[Path]:
    path = Path(source).expanduser().resolve()
    return [path] if path.name in _FILES else sorted(file for name in _FILES for file in path.rglob(name))


def read_probe_results(paths: list[Path]) -> tuple[list[ProbeResults], list[str]]:
    """Those that can be read, and a notice for each that cannot."""
    found: list[ProbeResults] = []
    notices = []
    for path in paths:
        try:
            found.append(present(path, read_results_file(path), f"probe_{len(found) + 1}"))
        except InputError as error:
            notices.append(f"Skipped: {error}")
        except (ValueError, KeyError, TypeError, AttributeError):
            notices.append(f"Skipped: {path} is damaged, or holds no probe results.")
    return found, notices


def probe_chapter(results: list[ProbeResults]) -> Chapter:
    """Show the first probe's heat map and table. Each of the others has a fold of its own."""
    lead = (
        "Do the model's activations give away what it will do? A probe knows something only where it leads "
        "the cheaper methods in its table."
    )
    sections = []
    for result in results:
        for table in result.tables:
            charts = [chart for chart in result.charts if chart.key == table.key]
            sections.append(Section(table.key, table.title, "", [table], charts))
    # A heat map must stand beside its own table, and an applied probe has none.
    drawn_first = sorted(sections, key=lambda section: not section.charts)
    summaries = [result.summary for result in results]
    return Chapter("probes", _NAME, lead, sections, summaries, tuple(section.key for section in drawn_first))


def probe_glance(results: list[ProbeResults]) -> Glance:
    """Give the probes' part of the first screen."""
    contenders = []
    for result in results:
        figures = {basis.key: basis.quantity for basis in result.summary.bases}
        contenders.append(Contender(result.summary, figures))
    return glance_at("probes", contenders)


def present(path: Path, data: dict[str, Any], key: str = "probe") -> ProbeResults:
    """The tables, heat maps and summary of one file's results."""
    label = f"{without_folders(data['store']['model'])} ({path.parent.name})"
    trained = "targets" in data
    # An applied probe has one target, described under "probe".
    targets = data["targets"] if trained else {data["probe"]["target"]: data["probe"] | data}
    tables: list[Table] = []
    charts, findings, cautions, tested = [], [], [], {}
    for name, target in targets.items():
        if target.get("skipped"):
            cautions.append(f"The {name} probe was skipped. {target['skipped']}")
            continue
        # Keys name files, so they take nothing from the results.
        own_key, probe = f"{key}_{len(tables) + 1}", target["methods"]["rfm"]
        tables.append(_table(own_key, f"The {name} probe{'' if trained else ', applied'}: {label}", target))
        if trained:
            caption = f"{_NAME}: The {name} probe by layer and position: {label}. {_verdict_in_words(target)}"
            charts.append(Chart(own_key, caption, partial(heat_map, data, name)))
        if probe["rows"] < _FEW_ROWS:
            cautions.append(Caution(f"The {name} probe was tested on only {probe['rows']} rows.", own_key))
        if auc := _number(probe, "auc", probe["rows"]):
            findings.append(_finding(name, target, auc))
            if target.get("best_position"):
                findings.append(_best_position_finding(name, target))
            tested[name] = target
    scope = f"{'probes' if trained else 'a saved probe'}, {data['store']['rows']:,} rows"
    summary = Summary(label, scope, _headline(tested), cautions, findings, bases=_bases(tested))
    return ProbeResults(path, data, summary, tables, charts)


def _at_its_best(target: dict[str, Any]) -> dict[str, Any]:
    """Give the results at the position fixed in advance, unless the best position has a higher verdict."""
    best: dict[str, Any] | None = target.get("best_position")
    if best and VERDICTS.index(best["verdict"]) > VERDICTS.index(target["verdict"]):
        return best
    return target


def _auc(results: dict[str, Any]) -> Quantity | None:
    probe = results["methods"]["rfm"]
    return _number(probe, "auc", probe["rows"])


def _verdict_in_words(target: dict[str, Any]) -> str:
    deciding = _at_its_best(target)
    if not (auc := _auc(deciding)):
        return "It could not be tested."
    verdict = _VERDICT_WORDS.get(deciding["verdict"], "It does not clearly beat chance.")
    place = f"layer {deciding['layer']}, {position_in_words(deciding['position'])}"
    return f"{verdict} Its test AUC is {auc.rounded} {auc.span} at {place}.{_rivals(deciding['methods'])}"


def _bases(targets: dict[str, dict[str, Any]]) -> list[Basis]:
    """Give the AUC of each probe that the headline names, or of all where it names none."""
    bases = []
    for name in sorted(targets, key=lambda name: -VERDICTS.index(_at_its_best(targets[name])["verdict"])):
        deciding = _at_its_best(targets[name])
        if auc := _auc(deciding):
            words = f"How well the {name} probe tells its cases apart (AUC; 50% is chance)"
            bases.append(Basis(name, words, auc, is_clear=deciding["verdict"] in _VERDICT_WORDS))
    return [basis for basis in bases if basis.is_clear] or bases


def _headline(targets: dict[str, dict[str, Any]]) -> str:
    if not targets:
        return "No probe could be tested."
    ahead, above = [], []
    for name, target in targets.items():
        deciding = _at_its_best(target)
        label, verdict = name, deciding["verdict"]
        if deciding is not target:
            label = f"{name} (at its best position, {position_in_words(deciding['position'])})"
        if verdict == "above_baselines":
            ahead.append(label)
        elif verdict == "above_chance":
            above.append(label)
    sentences = []
    if ahead:
        sentences.append(f"Activations tell more than every baseline about: {', '.join(ahead)}.")
    if above:
        sentences.append(
            f"Probes beat chance on {', '.join(above)}, but are not shown to beat the baselines."
        )
    if sentences:
        return " ".join(sentences)
    if all(target.get("best_position") for target in targets.values()):
        return "No probe clearly beats chance, at the position fixed in advance or at its best one."
    return "No probe clearly beats chance at the position fixed in advance."


def _finding(name: str, target: dict[str, Any], auc: Quantity) -> str:
    return (
        f"The {name} probe has a test AUC of {auc.value:.1f}% ({auc.low:.1f} to {auc.high:.1f}; n={auc.n:,}) "
        f"at layer {target['layer']}, {position_in_words(target['position'])}.{_rivals(target['methods'])}"
    )


def _best_position_finding(name: str, target: dict[str, Any]) -> str:
    best = target["best_position"]
    probe, chosen = best["methods"]["rfm"], [position for _, position in best["fold_choices"]]
    chooser = "on validation rows"
    if len(chosen) > 1:
        chooser += f" by {chosen.count(best['position'])} of {len(chosen)} folds"
    low, high = probe["auc_interval"]
    return (
        f"The {name} probe's best position, chosen {chooser}, is "
        f"{position_in_words(best['position'])} (layer {best['layer']}). "
        f"Choosing so gives a test AUC of {probe['auc']:.1%} ({100 * low:.1f} to {100 * high:.1f}, "
        f"corrected for testing two positions).{_rivals(best['methods'])}"
    )


def _rivals(methods: dict[str, Any]) -> str:
    """Name the methods that the RFM does not clearly lead, in sentences that each start with a space."""
    better, level = [], []
    for method, lead in unbeaten(methods).items():
        if lead and lead[1] < 0:
            better.append(METHODS[method])
        else:
            level.append(METHODS[method])
    text = ""
    if better:
        text += f" It is clearly behind: {'; '.join(better)}."
    if level:
        text += f" It has no clear lead over: {'; '.join(level)}."
    return text


def _table(key: str, title: str, target: dict[str, Any]) -> Table:
    named = {METHODS[method]: figures for method, figures in target["methods"].items()}
    named |= {f"RFM within {spaced(name)}": figures for name, figures in target["strata"].items()}
    best = target.get("best_position")
    if best:
        named[f"RFM at its best position, {position_in_words(best['position'])}"] = best["methods"]["rfm"]
    lines = []
    for name, figures in named.items():
        rows = figures["rows"]
        cells: list[Cell] = [_number(figures, measure, rows) for measure in _MEASURES]
        lines.append(Line([name], [*cells, _number(figures.get("gap", {}), "auc", rows, signed=True)]))
    position = position_in_words(target["position"])
    place = f"{target.get('question', '')} Layer {target['layer']}, {position}.".strip()
    counts = ", ".join(
        f"{count} {name}" for name, count in target["methods"]["rfm"].get("counts", {}).items()
    )
    notes = [f"{place} Test rows: {counts}. {_NOTE}", *target["notes"]]
    if best:
        notes.append(_TWO_LOOKS)
    if target.get("folds", 1) > 1:
        layers = ", ".join(map(str, target["fold_layers"]))
        notes.append(_CROSS_VALIDATED.format(folds=target["folds"], layers=layers))
    if left_out := [
        f"{count} {_LEFT_OUT.get(why, why)}" for why, count in target.get("left_out", {}).items() if count
    ]:
        notes.append(f"Rows left out: {', '.join(left_out)}.")
    table = Table(key, title, ["Method"], _COLUMNS, lines, notes, _NAME)
    return table.trimmed() or table


def _number(
    figures: dict[str, Any], name: str, rows: int | None = None, signed: bool = False
) -> Quantity | None:
    if figures.get(name) is None:
        return None
    low, high = (
        None if end is None else 100 * end for end in figures.get(f"{name}_interval") or (None, None)
    )
    return Quantity(100 * figures[name], low, high, rows, signed=signed)
