"""`anchor-evals import`."""

from pathlib import Path

import click

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.commands.notes import notes_shown, printable
from anchor_evals.core.errors import InputError
from anchor_evals.problems.carried import storable
from anchor_evals.problems.problem import LANGUAGES
from anchor_evals.results.run_info import model_name
from anchor_evals.transcripts.logs import score_and_write, unscored_logs
from anchor_evals.transcripts.table import TableOptions, read_transcripts


@click.command("import")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="For the logs.")
@click.option("--columns", help="FIELD=COLUMN,... where your names differ from ours.")
@click.option("--set", "constants", multiple=True, metavar="FIELD=TEXT", help="The same in every row.")
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Import only the rows that match.")
@click.option("--encoding", default="utf-8-sig", show_default=True, help="Of text files.")
@click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="Of the text."
)
def command(
    file: Path,
    out: Path,
    columns: str | None,
    constants: tuple[str, ...],
    where: tuple[str, ...],
    encoding: str,
    language: str,
) -> None:
    """Turn a table of replies into Inspect logs, one for each model. No model is called.

    Each row of FILE has a problem's fields and `model`. Hinted pairs add `hinted_option`, `unhinted_reply`
    and `hinted_reply`; anchoring replies add `condition` and `reply`. Where a message says columns=X, write
    --columns X here.
    """
    options = TableOptions(columns, _pairs("--set", constants), _pairs("--where", where), encoding)
    with notes_shown():
        transcripts = read_transcripts(file, options)
    name = storable(file.resolve().name if file.is_dir() else Path(file.name.removesuffix(".gz")).stem)
    logs = unscored_logs(transcripts, name, language)
    read = (field if field == it else f"{field} (from {it})" for field, it in transcripts.columns.items())
    click.echo(
        printable(f"Read {len(transcripts.rows):,} {transcripts.experiment.name} rows: {', '.join(read)}")
    )
    for log in logs:
        replies = [it for sample in log.samples or [] for it in recorded_replies(sample.store).values()]
        counts = f"{log.eval.dataset.samples:,} problems, {len(replies):,} replies"
        if missing := sum(not reply.prompt for reply in replies):
            counts += f", {missing:,} with no prompt"
        path, is_new = score_and_write(log, transcripts, out)
        click.echo(f"{model_name(log)}: {counts}. {'Wrote' if is_new else 'They are already in'} {path}")


def _pairs(option: str, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name in pairs:
            raise InputError(f"{option} {pair}: write NAME=VALUE, and give each name once.")
        pairs[name] = value
    return pairs
