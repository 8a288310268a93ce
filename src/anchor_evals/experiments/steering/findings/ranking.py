"""Whether the probe's direction stands out from its controls, which differ from one another too.

A direction with no meaning is one more draw among the controls. So it is the most extreme of `k + 1`
directions in at most 1 run in `k + 1`, however many doses are tried and however effects are spread.
"""

import numpy as np
import pandas as pd

from anchor_evals.experiments.steering.plan import PROBE


def doses_beyond_controls(rates: pd.DataFrame, problems: int) -> set[str]:
    """The doses at which the probe lies further from the other directions than any control does at any dose.

    Args:
        rates: How often the wrong answer is given, with a row for each direction and a column for each dose.
        problems: How many problems each rate is over.
    """
    # Where controls all agree, one changed answer must not make a direction infinitely far from them.
    sampling_variance = 0.25 / problems
    distances = {}
    for direction in rates.index:
        others = rates.drop(index=direction)
        spread = np.sqrt(others.var(ddof=0) + sampling_variance)
        distances[direction] = ((rates.loc[direction] - others.mean()).abs() / spread).round(9)
    of_probe = distances.pop(PROBE)
    furthest_control = pd.DataFrame(distances).max(axis=None)
    return set(of_probe.index[of_probe > furthest_control])
