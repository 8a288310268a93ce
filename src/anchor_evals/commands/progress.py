"""What a command shows while it works: a sign of life, and what the file readers noticed."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 10


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning" if record.levelno >= logging.WARNING else "Note"
        click.echo(printable(f"{label}: {record.getMessage()}"), err=True)


@contextmanager
def notes_shown() -> Iterator[None]:
    """Within the block, the readers' notes and warnings go to the terminal."""
    logger, handler = logging.getLogger("anchor_evals.problems"), _Notes()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def printable(line: str) -> str:
    """A file's text must not send control codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


@contextmanager
def progress_bar(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each further count that is done. With no total, the bar only moves.

    Where the output is a file or a pipe, a line is printed now and then in place of the bar.
    """
    console, title = Console(stderr=True), printable(title)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bar = Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    )
    task, done, last_line = bar.add_task(title, total=total), 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last_line
        done += count
        bar.advance(task, count)
        if done == total:
            # Some work follows the last count, and a full bar that stands still looks like a hang.
            bar.remove_task(task)
            bar.add_task(f"{title}: finishing", total=None)
            if bar.disable:
                click.echo(f"{title}: finishing", err=True)
        elif bar.disable and total and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            click.echo(f"{title}: {done / total:.0%}", err=True)
            last_line = time.monotonic()

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance
