"""Writing files so that a kill or a full disk leaves the earlier file, and never half of the new one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def partial_file(file: Path) -> Path:
    """Where `file` is written until it is whole."""
    return file.with_name(file.name + PARTIAL_SUFFIX)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write. When the block ends without error, it is flushed and takes the place of `file`."""
    partial = partial_file(file)
    try:
        yield partial
        flush(partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(file: Path, content: bytes) -> None:
    """As `replacing`, for content that is at hand."""
    with replacing(file) as partial:
        partial.write_bytes(content)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Replace no file until the disk holds them all, so that a full disk leaves no mix of old and new."""
    with ExitStack() as files:
        for file, content in contents.items():
            partial = files.enter_context(replacing(file))
            partial.write_bytes(content)
            flush(partial)


def flush(file: Path) -> None:
    """Wait until the disk holds the file."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
