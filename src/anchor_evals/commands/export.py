"""anchor-evals export"""

import json
from pathlib import Path

import click

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing
from anchor_evals.results.rows import read_results, result_rows


@click.command("export")
@click.argument("logs", nargs=-1, required=True)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .jsonl or .csv file."
)
def command(logs: tuple[str, ...], out: Path) -> None:
    """Write one row for each model, problem, epoch and condition in LOGS (files or folders)."""
    if out.suffix.lower() not in (".jsonl", ".csv"):
        raise InputError(f"--out {out} must end in .jsonl or .csv.")
    out.parent.mkdir(parents=True, exist_ok=True)
    # A bad log among the rest must not leave half a file, or replace an earlier export.
    with replacing(out) as partial:
        count = _write_csv(logs, partial) if out.suffix.lower() == ".csv" else _write_jsonl(logs, partial)
    click.echo(f"Wrote {count} rows to {out}")


def _write_csv(logs: tuple[str, ...], path: Path) -> int:
    from anchor_evals.results.spreadsheet import write_csv

    frame = read_results(logs)
    write_csv(frame, path)
    return len(frame)


def _write_jsonl(logs: tuple[str, ...], path: Path) -> int:
    count = 0
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for row in result_rows(logs):
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
            count += 1
    return count
