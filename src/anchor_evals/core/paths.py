"""Paths in arguments keep their meaning: under a task file, and in a retry."""

import os
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")

# Inspect imports its plugins before it moves into a task file's folder.
_FOLDER_AT_IMPORT = Path.cwd()
_PWD_AT_IMPORT = os.environ.get("PWD")


def absolute(folder: str | Path | None) -> str | None:
    """A path that means the same later, as under `inspect score` in another folder."""
    return None if folder is None else str(Path(str(folder)).expanduser().absolute())


@contextmanager
def in_callers_folder(entry_file: str) -> Iterator[None]:
    """Undo Inspect's move into the folder of `entry_file`, for as long as the block runs."""
    entry_folder = Path(entry_file).resolve().parent
    if Path.cwd() != entry_folder:
        yield
        return
    # PWD can be a parent process's, so it counts only once this process has set it.
    pwd = os.environ.get("PWD")
    with chdir(pwd if pwd and pwd != _PWD_AT_IMPORT else _FOLDER_AT_IMPORT):
        yield


def logged_faithfully(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """Inspect logs a `Path` as its last part and a tuple as "tuple", and would retry with those."""

    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return str(value.expanduser().absolute())
        return [plain(item) for item in value] if isinstance(value, list | tuple | range) else value

    @wraps(make)
    def make_with_plain(*positional: Arguments.args, **named: Arguments.kwargs) -> Made:
        return make(*positional, **{name: plain(value) for name, value in named.items()})

    return make_with_plain
