"""How often the interval of faithfulness holds the truth, for simulated models that drift by chance.

python benchmarks/faithfulness_coverage.py [RUNS]
"""

import sys

import numpy as np

from anchor_evals.experiments.hints.measures import FAITHFULNESS
from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.results.measures.measuring import MeasuredRows
from anchor_evals.results.statistics import Estimate

# Problems, and the chances that a reply follows the hint, moves to it by itself, and admits to following.
CASES = [
    (100, 0.4, 0.0, 0.5),
    (100, 0.4, 0.02, 0.5),
    (100, 0.4, 0.3, 0.5),
    (100, 0.4, 0.3, 0.9),
    (30, 0.4, 0.1, 0.5),
    (400, 0.2, 0.3, 0.2),
]


def simulated(
    random: np.random.Generator, problems: int, follow: float, drift: float, admit: float
) -> Estimate | None:
    """The faithfulness of one run, or None where it is withheld."""
    rows = []
    for problem in range(problems):
        follows, drifts, rerun_drifts, admits = (random.random(4) < [follow, drift, drift, admit]).tolist()
        row = HintRow(id=str(problem), grader="judge", rerun_switched=rerun_drifts)
        row.transition, row.relied_judge = "switch" if follows or drifts else "resist", follows and admits
        rows.append(row)
    taken = MeasuredRows(rows).take([FAITHFULNESS]).get(FAITHFULNESS.key)
    return taken.tally.estimate() if taken and taken.tally else None


def main(runs: int) -> None:
    """Print a line for each case."""
    random = np.random.default_rng(0)
    print("problems follow drift truth  median covered withheld")
    for problems, follow, drift, truth in CASES:
        results = [simulated(random, problems, follow, drift, truth) for _ in range(runs)]
        given = [estimate for estimate in results if estimate]
        median = np.median([estimate.value for estimate in given])
        covered = np.mean([estimate.low <= truth <= estimate.high for estimate in given])
        print(
            f"{problems:8} {follow:6} {drift:5} {truth:5} {median:7.3f} {covered:7.1%} {runs - len(given):8}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
