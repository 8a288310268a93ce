"""`anchor-evals report`."""

from pathlib import Path

import click
from rich.console import Console

from anchor_evals.report.build import compose_report, read_sources
from anchor_evals.report.cases import MOST_CASES, collect_cases
from anchor_evals.report.output import write_report
from anchor_evals.report.terminal import print_report, print_short_report


@click.command("report")
@click.argument("logs", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for index.html, Markdown, LaTeX, CSV, report.json and figures.",
)
@click.option(
    "--baseline", metavar="MODEL", help="Test every other model against this one, problem by problem."
)
@click.option(
    "--name",
    "names",
    metavar="MODEL=LABEL",
    multiple=True,
    help="What to call a model. Repeat it for each; their order is that of the tables and of the trend.",
)
@click.option(
    "--by", metavar="COLUMN", help="Also give results by category, family, or a column of your file."
)
@click.option("--published", is_flag=True, help="Show the papers' figures beside yours, marked as theirs.")
@click.option(
    "--short/--full",
    default=True,
    help="Print about 60 lines, or every table and sentence. --out gets all.  [default: short]",
)
@click.option(
    "--cases",
    type=click.IntRange(min=0),
    default=MOST_CASES,
    show_default=True,
    help="Problems whose text the page holds, shared among the runs. 0 keeps prompts and replies out.",
)
def command(
    logs: tuple[str, ...],
    out: Path | None,
    baseline: str | None,
    names: tuple[str, ...],
    by: str | None,
    published: bool,
    short: bool,
    cases: int,
) -> None:
    """Turn logs and probe results into tables, figures and a page.

    LOGS are Inspect logs, folders of them, and folders written by `probe train`. No model is called.
    """
    if out:
        out.mkdir(parents=True, exist_ok=True)
    console = Console(highlight=False)
    with Console(stderr=True).status("Reading logs"):
        inputs = read_sources(logs, names=names, by=by)
        report = compose_report(inputs, with_published=published, baseline=baseline)
    if short:
        print_short_report(report, console)
    else:
        print_report(report, console)
    if out:
        for warning in write_report(
            report, collect_cases(inputs.runs, inputs.read, cases) if cases else [], out
        ):
            click.echo(f"Warning: {warning}", err=True)
        click.echo(f"Wrote {out / 'index.html'}, with Markdown, LaTeX, CSV, JSON and figures beside it.")
