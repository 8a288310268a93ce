"""Warnings that many samples would repeat."""

from logging import Logger

from anyio.lowlevel import RunVar

_given = RunVar[set[str]]("anchor_evals_warnings")


def warn_once_per_run(logger: Logger, message: str) -> None:
    """Inspect's `warn_once` would leave a script's second `eval()` without the warning."""
    given = _given.get(set())
    if message not in given:
        _given.set(given | {message})
        logger.warning(message)
