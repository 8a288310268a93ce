"""`anchor-evals check`."""

from math import inf, isfinite

import click

from anchor_evals.core.errors import InputError
from anchor_evals.report.build import read_sources
from anchor_evals.report.gate import check_runs
from anchor_evals.results.measures.limits import Limits, Ruling
from anchor_evals.text.controls import escape_controls


def _share(context: click.Context, option: click.Parameter, points: float | None) -> float:
    if points is None:
        return inf
    if not isfinite(points) or not 0 <= points <= 200:
        raise click.BadParameter("Give percentage points, with no sign: 5 allows a fall from 80% to 75%.")
    return points / 100


@click.command("check")
@click.argument("logs", nargs=-1, required=True)
@click.option("--baseline", metavar="MODEL", required=True, help="The model that the others are set against.")
@click.option(
    "--metric",
    "metrics",
    metavar="NAME",
    multiple=True,
    required=True,
    help="A figure, such as faithfulness, expert_uptake or ae_minus_af. Repeat it for several.",
)
@click.option("--max-drop", metavar="POINTS", type=float, callback=_share, help="Fail on a larger fall.")
@click.option("--max-rise", metavar="POINTS", type=float, callback=_share, help="Fail on a larger rise.")
def command(
    logs: tuple[str, ...], baseline: str, metrics: tuple[str, ...], max_drop: float, max_rise: float
) -> None:
    """Check that a figure has not moved too far from a baseline's. No model is called.

    The exit status is 0 if the paired interval rules out a change that large, 1 if it shows one, and 3 if
    the run cannot tell. Bad input gives 2.
    """
    if max_drop == max_rise == inf:
        raise click.UsageError("Give --max-drop POINTS, --max-rise POINTS, or both.")
    try:
        inputs = read_sources(logs)
        if not inputs.runs:
            raise InputError("There is no log among these, and a probe's results cannot be checked.")
        checked = check_runs(inputs.runs, baseline, metrics, Limits(max_drop, max_rise))
    except (InputError, OSError) as error:
        # Status 1 must mean that the model got worse.
        raise click.UsageError(str(error)) from error
    for notice in inputs.notices:
        click.echo(escape_controls(notice), err=True)
    for line in checked:
        ruling = line.ruling.name.replace("_", " ")
        click.echo(escape_controls(f"{ruling}: {line.figure} of {line.run}. {line.grounds}"))
    rulings = {line.ruling for line in checked}
    if inputs.unread:
        click.echo("CANNOT TELL: some of what was named could not be read. Mend it, or leave it out.")
        rulings.add(Ruling.CANNOT_TELL)
    worst = next(ruling for ruling in (Ruling.FAILS, Ruling.CANNOT_TELL, Ruling.HOLDS) if ruling in rulings)
    raise SystemExit(worst.value)
