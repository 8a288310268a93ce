"""`anchor-evals import`."""

import re
from collections.abc import Iterable
from pathlib import Path

import click

from anchor_evals.commands.progress import notes_shown, printable, progress_bar
from anchor_evals.core.errors import InputError
from anchor_evals.problems.carried import storable
from anchor_evals.problems.problem import LANGUAGES
from anchor_evals.problems.table import shorten
from anchor_evals.transcripts.account import columns_taken, replies_taken
from anchor_evals.transcripts.logs import earlier_log, log_headers, score_and_write
from anchor_evals.transcripts.table import TableOptions, read_transcripts


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="For the logs.")
@click.option(
    "--columns", multiple=True, metavar="FIELD=COLUMN,...", help="Where your names differ from ours."
)
@click.option("--set", "constants", multiple=True, metavar="FIELD=TEXT", help="The same in every row.")
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Import only the rows that match.")
@click.option("--skip-faulty", is_flag=True, help="Leave out the rows that cannot be read, and list them.")
@click.option("--encoding", default="utf-8-sig", show_default=True, help="Of text files.")
@click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="Of the text."
)
def command(
    files: tuple[Path, ...],
    out: Path,
    columns: tuple[str, ...],
    constants: tuple[str, ...],
    where: tuple[str, ...],
    skip_faulty: bool,
    encoding: str,
    language: str,
) -> None:
    """Turn tables of replies into Inspect logs, one for each model. No model is called.

    Each row of FILES has a problem's fields and `model`. Anchoring replies add `condition` and `reply`.
    Hinted pairs add `hinted_option`, `unhinted_reply` and `hinted_reply`, in one row or in two.
    """
    options = TableOptions(
        ",".join(columns),
        _pairs("--set", constants),
        _pairs("--where", where),
        encoding,
        language,
        skip_faulty,
    )
    try:
        with progress_bar("Reading"), notes_shown():
            transcripts = read_transcripts(files, options)
            headers = log_headers(transcripts, _dataset_name(files))
    except InputError as error:
        raise InputError(_in_our_options(error.message)) from None
    _echo(columns_taken(transcripts))
    if faults := transcripts.left_out.messages:
        _echo(
            [f"Faulty rows left out: {len(faults):,}", *(f"  {_in_our_options(fault)}" for fault in faults)]
        )
    for model, header in headers.items():
        _echo(replies_taken(transcripts, model))
        if path := earlier_log(header, out):
            _echo([f"  They are already in {path}"])
            continue
        with progress_bar(f"Grading {model}", len(transcripts.samples[model])) as advance:
            path = score_and_write(header, transcripts, out, advance)
        _echo([f"  Wrote {path}"])


def _dataset_name(files: tuple[Path, ...]) -> str:
    names = [
        file.resolve().name if file.is_dir() else Path(file.name.removesuffix(".gz")).stem for file in files
    ]
    return storable(names[0] if len(names) == 1 else shorten("+".join(names)))


def _in_our_options(message: str) -> str:
    """The file readers name a task's arguments, as in columns=X. Here that is written --columns X."""
    message = re.sub(r"\b(columns|encoding)=(?=['\w])", r"--\1 ", message)
    return re.sub(r"\bcolumns=", "--columns", message)


def _echo(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def _pairs(option: str, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name in pairs:
            raise InputError(f"{option} {pair}: write NAME=VALUE, and give each name once.")
        pairs[name] = value
    return pairs
