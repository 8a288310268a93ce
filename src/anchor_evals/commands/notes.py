"""Showing what the file readers noticed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click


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
