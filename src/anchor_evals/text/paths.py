"""Taking local folders out of a text that others will read."""

import re
from collections.abc import Iterable
from pathlib import PurePath

# A path starts a word. The slashes of an address, or of "RA/WR", do not.
_START = r"(?<![\w.~:-])(?<!:/)"
_FOLDER = r"[^\s/\\'\"<>]+"
_FOLDERS = rf"/(?:{_FOLDER}/)+(?={_FOLDER})|[A-Z]:\\(?:{_FOLDER}\\)+"


def without_folders(text: str, paths: Iterable[str] = ()) -> str:
    """Leave only the last part of each absolute path.

    Args:
        text: It may hold any number of paths.
        paths: Paths that the text may name. Only so can a folder with a space in its name be found.
    """
    known = {path.removesuffix(PurePath(path).name) for path in paths if PurePath(path).is_absolute()}
    longest_first = sorted(known - {"/"}, key=len, reverse=True)
    choices = "|".join([*map(re.escape, longest_first), _FOLDERS])
    return re.sub(f"{_START}(?:{choices})", "", text)
