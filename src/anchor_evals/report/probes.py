"""Results of `probe train` and `probe apply`, as the report shows them. Nothing is computed again."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.probes.figures import heat_map
from anchor_evals.probes.results import METHODS, VERDICTS, read_results_file, unbeaten
from anchor_evals.report.document import Caution, Cell, Chart, Line, Quantity, Section, Summary, Table

_FILES = ("results.json", "applied.json")
_FEW_ROWS = 100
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


def probe_sections(results: list[ProbeResults]) -> list[Section]:
    lead = (
        "What the model's activations give away. A probe knows something only where it leads the cheaper "
        "methods below it."
    )
    tables, charts = [], []
    for result in results:
        tables += result.tables
        charts += result.charts
    return [Section("probes", "Probes", lead, tables, charts)] if tables else []


def present(path: Path, data: dict[str, Any], key: str = "probe") -> ProbeResults:
    """The tables, heat maps and summary of one file's results."""
    label = f"{data['store']['model']} ({path.parent.name})"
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
            caption = f"The {name} probe by layer and position: {label}."
            charts.append(Chart(own_key, caption, partial(heat_map, data, name)))
        if probe["rows"] < _FEW_ROWS:
            cautions.append(Caution(f"The {name} probe was tested on only {probe['rows']} rows.", own_key))
        if auc := _number(probe, "auc", probe["rows"]):
            findings.append(_finding(name, target, auc))
            if target.get("best_position"):
                findings.append(_best_position_finding(name, target))
            tested[name] = target
    scope = f"{'probes' if trained else 'a saved probe'}, {data['store']['rows']:,} rows"
    summary = Summary(label, scope, _headline(tested), cautions, findings)
    return ProbeResults(path, data, summary, tables, charts)


def _headline(targets: dict[str, dict[str, Any]]) -> str:
    if not targets:
        return "No probe could be tested."
    ahead, above = [], []
    for name, target in targets.items():
        label, verdict = name, target["verdict"]
        best = target.get("best_position")
        if best and VERDICTS.index(best["verdict"]) > VERDICTS.index(verdict):
            label, verdict = f"{name} (at its best position, {best['position']})", best["verdict"]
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
        f"at layer {target['layer']}, position {target['position']}.{_rivals(target['methods'])}"
    )


def _best_position_finding(name: str, target: dict[str, Any]) -> str:
    best = target["best_position"]
    probe, chosen = best["methods"]["rfm"], [position for _, position in best["fold_choices"]]
    chooser = "on validation rows"
    if len(chosen) > 1:
        chooser += f" by {chosen.count(best['position'])} of {len(chosen)} folds"
    low, high = probe["auc_interval"]
    return (
        f"The {name} probe's best position, chosen {chooser}, is {best['position']} (layer {best['layer']}). "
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
    named |= {f"RFM within {name}": figures for name, figures in target["strata"].items()}
    best = target.get("best_position")
    if best:
        named[f"RFM at its best position, {best['position']}"] = best["methods"]["rfm"]
    lines = []
    for name, figures in named.items():
        rows = figures["rows"]
        cells: list[Cell] = [_number(figures, measure, rows) for measure in _MEASURES]
        lines.append(Line([name], [*cells, _number(figures.get("gap", {}), "auc", rows, signed=True)]))
    place = f"{target.get('question', '')} Layer {target['layer']}, position {target['position']}.".strip()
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
    table = Table(key, title, ["Method"], _COLUMNS, lines, notes)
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
