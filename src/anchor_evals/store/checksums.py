"""Checksums that show accidental damage. They are no defence against a deliberate change."""

import json
import zlib
from typing import Any

from numpy.typing import NDArray


class DamageError(Exception):
    """A file of a store is not as it was written. The message names the file; the catcher adds the mend."""


def with_checksum(fields: dict[str, Any]) -> dict[str, Any]:
    """`fields` and, last, a `checksum` of them."""
    return fields | {"checksum": zlib.crc32(json.dumps(fields).encode())}


def without_checksum(fields: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `with_checksum`. A ValueError if they have changed since."""
    others = {name: value for name, value in fields.items() if name != "checksum"}
    if with_checksum(others) != fields:
        raise ValueError("its checksum does not match")
    return others


def slice_checksum(vectors: NDArray[Any], scales: NDArray[Any]) -> int:
    """Of one layer and position, so that reading one can be checked without reading the rest."""
    return zlib.crc32(scales.tobytes(), zlib.crc32(vectors.tobytes()))
