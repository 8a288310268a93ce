"""Whether a change stays within limits that the user has set, and what it would take to tell."""

from dataclasses import dataclass
from enum import Enum
from math import ceil, inf

from anchor_evals.results.measures.contrasts import Contrast

_ROOM_FOR_LUCK = 2.0
"""An interval that only just clears a limit does so half the time. Twice the problems make that 80%."""


class Ruling(Enum):
    """What a gate finds. The value is the command's exit status."""

    HOLDS = 0
    FAILS = 1
    CANNOT_TELL = 3


@dataclass(frozen=True)
class Limits:
    """The largest drop and the largest rise that may pass, as shares."""

    drop: float = inf
    rise: float = inf

    def ruling(self, change: Contrast) -> Ruling:
        """A change holds, or fails, only if it does so however the unscored replies were scored."""
        low, high = widest_interval(change)
        if high < -self.drop or low > self.rise:
            return Ruling.FAILS
        if low > -self.drop and high < self.rise:
            return Ruling.HOLDS
        return Ruling.CANNOT_TELL

    def problems_to_settle(self, change: Contrast, problems: int) -> int | None:
        """Give about how many problems would decide it, if the change is as large as it looks.

        None where no number would: the change lies on a limit, or unscored replies could put it there.
        """
        estimate, (least, most) = change.estimate, change.worst_case
        low, high = widest_interval(change)
        growth = 1.0
        for limit in (-self.drop, self.rise):
            if not low <= limit <= high:
                continue
            if least - 1e-9 <= limit <= most + 1e-9:
                return None
            if limit < least:
                growth = max(growth, (estimate.value - estimate.low) / (least - limit))
            else:
                growth = max(growth, (estimate.high - estimate.value) / (limit - most))
        needed = ceil(problems * growth**2 * _ROOM_FOR_LUCK)
        return round(needed, 2 - len(str(needed)))


def widest_interval(change: Contrast) -> tuple[float, float]:
    """Give the paired interval, with each end moved out as far as the unscored replies could move it."""
    estimate, (least, most) = change.estimate, change.worst_case
    return estimate.low - (estimate.value - least), estimate.high + (most - estimate.value)
