"""A run's figures with and without the answers that a follow-up had to ask for."""

from anchor_evals.report.document import NONE_SCORED, Cell, Line, Section, Table, percent, points, sections
from anchor_evals.report.findings import findings_of
from anchor_evals.report.measures import unforced_table
from anchor_evals.report.results import Results
from anchor_evals.report.wording import INTERVALS


def forced_sections(results: list[Results]) -> list[Section]:
    """Give the tables of these runs, each of which has forced answers."""
    accuracy, contrasts = [], []
    for whole in results:
        unforced = whole.unforced or whole
        run, title = whole.run, findings_of(whole.run.experiment).title
        forced = run.frame["condition"][run.forced].value_counts()
        for key, estimate in whole.accuracy.items():
            without = percent(unforced.accuracy.get(key)) or NONE_SCORED
            cells: list[Cell] = [int(forced[key]), percent(estimate), without]
            accuracy.append(Line([run.label, title(key)], cells))
        for key in whole.contrasts:
            for choice, version in (("with", whole), ("without", unforced)):
                found = version.contrasts.get(key)
                cells = [points(found.corrected), found.verdict] if found else [NONE_SCORED, "no pair left"]
                contrasts.append(Line([run.label, title(key), choice], cells))
    tables = [
        Table(
            "forced_accuracy",
            "Accuracy with and without forced answers",
            ["Model", "Condition"],
            ["Forced replies", "With", "Without"],
            accuracy,
            [INTERVALS],
        ),
        Table(
            "forced_contrasts",
            "Paired differences with and without forced answers",
            ["Model", "Contrast", "Forced answers"],
            ["Difference", "Verdict"],
            contrasts,
            ["Percentage points, with corrected intervals. A pair is left out if either reply was forced."],
        ),
        unforced_table(results),
    ]
    lead = (
        "A reply that was cut off, or gave no clear answer, was asked once more for its answer. Every other "
        "table includes those answers. The replies that needed no follow-up may be the easier problems."
    )
    return sections("forced", "Forced answers", lead, tables, [])
