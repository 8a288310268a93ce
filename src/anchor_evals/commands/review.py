"""`anchor-evals review`."""

from pathlib import Path

import click

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.report.wording import counted
from anchor_evals.results.logs import our_logs
from anchor_evals.results.measures.declared import MOST_UNKNOWN
from anchor_evals.results.rows import counted_rows
from anchor_evals.review.drawing import draw_disputes, draw_sample, select
from anchor_evals.review.evidence import evidence_for
from anchor_evals.review.items import items_of
from anchor_evals.review.recording import record_labels
from anchor_evals.review.sheet import check_new_sheet, read_sheet, write_sheet


@click.command("review")
@click.argument("logs", nargs=-1, required=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A new .xlsx or .csv sheet.")
@click.option("--size", type=click.IntRange(min=1), default=200, show_default=True, help="Verdicts to draw.")
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes which are drawn.")
@click.option("--verdicts", help="Only these kinds of verdict, as in correctness or mention,reliance.")
@click.option("--only", help="Only these conditions, hints or transitions, as in ae,af or switch.")
@click.option("--show-verdicts", is_flag=True, help="Show what the judge said, and why.")
@click.option("--disputes", is_flag=True, help="Draw from the verdicts on which two judges differ.")
@click.option(
    "--labels", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A filled sheet to read."
)
@click.option("--author", help="Who gave the labels.")
def command(
    logs: tuple[str, ...],
    out: Path | None,
    size: int,
    seed: int,
    verdicts: str | None,
    only: str | None,
    show_verdicts: bool,
    disputes: bool,
    labels: Path | None,
    author: str | None,
) -> None:
    """Check the judge of LOGS (files or folders) against your own labels. No model is called.

    Write a sample of its verdicts with --out, fill in yes or no, and read it back with --labels and --author.
    `anchor-evals report` then gives the judge's error rates, and figures corrected for them.
    In a hint run that had no judge, your labels stand in for one.
    """
    if labels and not out:
        _read_back(logs, labels, (author or "").strip())
        return
    if labels or not out:
        raise InputError("Give either --out SHEET.xlsx to draw a sample, or --labels SHEET to read one back.")
    check_new_sheet(out)
    kinds, groups = (comma_list(names) if names else [] for names in (verdicts, only))
    items = select(items_of(counted_rows(logs)), kinds, groups)
    drawn = draw_disputes(items, size, seed) if disputes else draw_sample(items, size, seed)
    # A label from outside the sample does not count in it, so such a verdict is asked about again.
    is_sample = not disputes and items[0].is_judged
    to_do = [item for item in drawn if item.label is None or (is_sample and not item.record.drawn_under)]
    if not to_do:
        raise InputError(f"All {len(drawn):,} of those verdicts have labels. For more, raise --size.")
    evidence = evidence_for(to_do, show_verdicts=show_verdicts)
    write_sheet(out, [item.code for item in to_do], evidence, sampled=not disputes)
    among = (
        counted(sum(item.is_disputed for item in items), "dispute")
        if disputes
        else counted(len(items), "verdict")
    )
    done = f" {len(drawn) - len(to_do):,} more were drawn and have labels." if len(to_do) < len(drawn) else ""
    click.echo(
        f"Wrote {len(to_do):,} of {among} to {out}.{done}\n"
        f"Write yes or no under `label`, from the top down. Then run this with --labels {out} --author NAME."
    )
    if not items[0].is_judged:
        click.echo(
            "No judge read these replies, so your labels stand in for one. A figure needs labels for "
            f"{1 - MOST_UNKNOWN:.0%} of the replies that it is about."
        )


def _read_back(logs: tuple[str, ...], sheet: Path, author: str) -> None:
    if not author:
        raise InputError("Say who gave the labels, with --author NAME. The log and the report credit them.")
    # Inspect finds the log's metrics by name when it computes them again.
    import anchor_evals._registry  # noqa: F401

    found = record_labels(read_sheet(sheet), our_logs(logs), author)
    against_judge = f" They differ from the judge on {found.differing:,}." if found.is_judged else ""
    click.echo(f"Read {counted(found.labels, 'label')}.{against_judge}")
    if found.replaced:
        click.echo(f"They replace {counted(found.replaced, 'earlier label')}.")
    if found.blank:
        click.echo(f"Left blank: {counted(found.blank, 'row')}. Fill them in and read the sheet again.")
    for log in found.logs:
        click.echo(f"Edited {log}")
    click.echo("Now run anchor-evals report." if found.logs else "The logs held all of them already.")
