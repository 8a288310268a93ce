"""Regular expressions that cost nothing until they are used."""

import re
from functools import cache


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since every `inspect` command imports this package."""
    return re.compile(source)
