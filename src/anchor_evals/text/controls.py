"""Characters that a reader cannot see, and that can reorder or hide their neighbours."""

import re

_HIDDEN = r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff]"


def escape_controls(name: str) -> str:
    """With each control or direction character written as Python would write it, such as `\\u202e`."""
    return re.sub(_HIDDEN, lambda found: found[0].encode("unicode_escape").decode(), name)
