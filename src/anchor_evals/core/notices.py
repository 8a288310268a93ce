"""Warnings that many samples would repeat."""

from logging import Logger

from anyio.lowlevel import RunVar

_given = RunVar[set[str]]("anchor_evals_warnings")


def warn_once_per_run(logger: Logger, message: str, *, subject: str = "") -> None:
    """Inspect's `warn_once` would leave a script's second `eval()` without the warning.

    Of the messages that name one `subject`, only the first is given.
    """
    given = _given.get(set())
    key = subject or message
    if key not in given:
        _given.set(given | {key})
        logger.warning(message)
