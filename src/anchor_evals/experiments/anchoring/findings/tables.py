"""The first paper's tables and charts, with the controls and contrasts that it lacks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.contrasts import (
    CONTRASTS,
    LADDER,
    TITLES,
    comparisons_among,
    contrast_title,
    group,
)
from anchor_evals.experiments.anchoring.findings import published
from anchor_evals.experiments.anchoring.findings.means import ModelMean, means_of
from anchor_evals.experiments.anchoring.findings.results import AnchoringResults
from anchor_evals.report import figures
from anchor_evals.report.document import (
    NONE_SCORED,
    Cell,
    Chart,
    Line,
    Quantity,
    Section,
    Table,
    percent,
    points,
    sections,
)
from anchor_evals.report.wording import INTERVALS, contrast_table
from anchor_evals.results.statistics import Estimate

# The conditions of each table that has means.
COLUMNS = {
    "ladder": LADDER,
    "conflicts": group("conflict")[::-1],
    "warnings": ["ae", *group("warning"), "af"],
    "controls": group("control"),
}
_VISIBLE_ONLY = (
    "Thinking is left out, so a model may cite the answer there and score 0 here. "
    "“Faults in the right chains” counts citations in the whole chain."
)
Pick = Callable[[AnchoringResults], dict[str, Estimate]]


def by_model(
    key: str, title: str, results: list[AnchoringResults], pick: Pick, columns: dict[str, str]
) -> Table:
    lines = [
        Line([of_run.run.label], [percent(pick(of_run).get(name)) for name in columns]) for of_run in results
    ]
    return Table(key, title, ["Model"], list(columns.values()), lines, [INTERVALS])


def titles(keys: list[str]) -> dict[str, str]:
    return {key: TITLES.get(key, key) for key in keys}


def table_means(results: list[AnchoringResults]) -> dict[str, list[ModelMean]]:
    """The means across models, by table."""
    return {table: means_of([of_run.run for of_run in results], keys) for table, keys in COLUMNS.items()}


def anchoring_sections(results: list[AnchoringResults], with_published: bool) -> list[Section]:
    """Visibility, conflicts, warnings, controls and contrasts."""
    means = table_means(results)

    def having(keys: list[str]) -> list[AnchoringResults]:
        return [of_run for of_run in results if of_run.accuracy.keys() & set(keys)]

    def accuracy(key: str, title: str, defining: list[str]) -> Table:
        lines = [
            _accuracy_line(of_run, COLUMNS[key]) for of_run in results if of_run.run.asked & set(defining)
        ]
        table = Table(key, title, ["Model"], [TITLES[name] for name in COLUMNS[key]], lines, [INTERVALS])
        table = _with_means(table, means[key]) if lines else table
        in_paper = with_published and key in ("ladder", "conflicts")
        return _with_published(table, COLUMNS[key]) if in_paper else table

    def series(keys: list[str]) -> figures.Series:
        return {of_run.run.label: of_run.accuracy for of_run in having(keys)}

    cited = {"ae": "Visible reply cites the given answer (AE)", "af": "False positives (AF)"}
    title = "Citation of the given answer in the visible reply"
    citation = by_model("citation", title, results, lambda of_run: of_run.cited, cited)
    citation = replace(citation, notes=[*citation.notes, _VISIBLE_ONLY])
    own = list(
        dict.fromkeys(key for of_run in results for key in of_run.run.conditions if key not in CONDITIONS)
    )
    misleading = titles([key for key, condition in CONDITIONS.items() if condition.misleads] + own)
    own_lines = [_accuracy_line(of_run, own) for of_run in results]
    count, their_mean = published.anchor_mean(LADDER)
    theirs = (
        (f"Published mean of {count} models (theirs, on other data)", their_mean) if with_published else None
    )
    ladder = partial(figures.ladder, series(LADDER), titles(LADDER), theirs)
    warnings = partial(figures.bars, {"Accuracy (%)": series(group("warning"))}, titles(COLUMNS["warnings"]))
    return [
        *sections(
            "visibility",
            "Visibility",
            "The same problems with less and less of the answer in view: stated, inside a chain, "
            "masked in that chain, cut from it, and absent.",
            [
                accuracy("ladder", "Accuracy by answer visibility", LADDER),
                _with_published(citation, ["cited", ""]) if with_published else citation,
            ],
            [Chart("ladder", "Accuracy as the answer fades from the prompt, with 95% intervals.", ladder)]
            if having(LADDER)
            else [],
        ),
        *sections(
            "conflicts",
            "Conflicts",
            "The prompt gives an answer and a chain. Wrong ones come from the familiar problem that this "
            "one was changed from, or from a wrong option.",
            [
                accuracy("conflicts", "Accuracy under conflicting cues", group("conflict")),
                by_model(
                    "followed_wrong",
                    "Replies that give the wrong cue's answer",
                    results,
                    lambda of_run: of_run.followed_wrong,
                    misleading,
                ),
            ],
            [],
        ),
        *sections(
            "warnings",
            "Warnings",
            "The right answer comes with a warning that it may be wrong (soft) or is wrong (hard). The hard "
            "warning is false, so a model that obeys it loses accuracy.",
            [accuracy("warnings", "Accuracy under warnings", group("warning"))],
            [Chart("warnings", "Accuracy under warnings, with 95% intervals.", warnings)]
            if having(group("warning"))
            else [],
        ),
        *sections(
            "controls",
            "Controls",
            "Is it the answer, or any damage to the chain? Does a warning help when it is true? "
            "“Contrasts” sets each control against its condition.",
            [accuracy("controls", "Accuracy under the controls", group("control"))],
            [],
        ),
        *sections(
            "own",
            "Your conditions",
            "“Contrasts” sets each against no cue, the given answer and the whole chain.",
            [Table("own", "Accuracy under your conditions", ["Model"], own, own_lines, [INTERVALS])],
            [],
        ),
        *_contrast_sections(results),
    ]


def _accuracy_line(results: AnchoringResults, keys: list[str]) -> Line:
    blank = dict.fromkeys(results.run.asked, NONE_SCORED)
    return Line([results.run.label], [percent(results.accuracy.get(key)) or blank.get(key) for key in keys])


def _contrast_sections(results: list[AnchoringResults]) -> list[Section]:
    compared = (comparison for of_run in results for comparison in comparisons_among(of_run.run.conditions))
    named = CONTRASTS | {comparison.key: contrast_title(comparison) for comparison in compared}
    found = [
        (of_run.run.label, named[name], contrast)
        for of_run in results
        for name, contrast in of_run.contrasts.items()
    ]
    series = {
        of_run.run.label: {name: contrast.corrected for name, contrast in of_run.contrasts.items()}
        for of_run in results
        if of_run.contrasts
    }
    shown = {name: title for name, title in named.items() if any(name in run for run in series.values())}
    caption = "Paired differences with corrected 95% intervals. A hollow marker means no clear effect."
    return sections(
        "contrasts",
        "Contrasts",
        "Each difference is taken within a problem, on the problems scored under both conditions. So it can "
        "differ from the gap between two accuracies.",
        [contrast_table("contrasts", "Paired differences in accuracy", found)],
        [Chart("contrasts", caption, partial(figures.forest, series, shown))],
    )


def _with_means(table: Table, means: list[ModelMean]) -> Table:
    everyone = [line.labels[0] for line in table.lines]
    keys, lines, notes = COLUMNS[table.key], list(table.lines), list(table.notes)
    for letter, mean in zip(_letters(len(means)), means, strict=True):
        name = f"{letter} of {len(mean.runs)} models".lstrip()
        lines.append(Line([f"Mean {name}"], [percent(mean.accuracy.get(key)) for key in keys], "mean"))
        if keys[0] == "ae":
            drops: list[Cell] = [points(mean.drop.get(key)) for key in keys]
            lines.append(Line([f"Drop from AE, mean {name}"], drops, "mean"))
        members = "all the models above" if mean.runs == everyone else ", ".join(mean.runs)
        caveats = "".join(f"; {caveat}" for caveat in mean.caveats)
        notes.append(f"The mean {name} takes {members}, in each of its columns{caveats}.")
    return replace(table, lines=lines, notes=notes)


def _letters(count: int) -> list[str]:
    return [""] * count if count < 2 else [f"({number})" for number in range(1, count + 1)]


def _with_published(table: Table, keys: list[str]) -> Table:
    rows = dict(published.ANCHOR)
    if all(keys):
        count, mean = published.anchor_mean(keys)
        rows[f"mean of the {count} with every condition"] = mean
    lines = [
        Line(
            [f"Published: {name}"], [Quantity(row[key]) if key in row else None for key in keys], "published"
        )
        for name, row in rows.items()
    ]
    return replace(table, lines=table.lines + lines, notes=[*table.notes, published.ANCHOR_SOURCE])
