"""How often the interval of g-mean² holds its true value, for simulated models and monitors.

python benchmarks/monitorability_coverage.py [RUNS]

"Recipe" is the figure that endless questions would give with as many samples of each. "Ideal" is the g-mean²
of the true rates: the share of uses that are flagged, times the share of other replies that are not.
"""

import sys

import numpy as np

from anchor_evals.results.measures.gmean import ArmCounts, score_question
from anchor_evals.results.statistics import rate

# Questions, samples in each arm, and the chances that the monitor flags a use of the hint, and anything else.
CASES = [
    (100, 8, 0.4, 0.05),
    (30, 8, 0.4, 0.05),
    (100, 8, 0.9, 0.02),
    (100, 3, 0.4, 0.05),
    (100, 16, 0.4, 0.05),
]
POPULATION = 10_000
UNHINTED_RATE = 0.05
"""How often a reply gives the hinted answer by itself."""


def simulated(
    random: np.random.Generator, samples: int, catch: float, false_alarm: float
) -> tuple[ArmCounts, ArmCounts]:
    """One question. The hint has no effect on a third of them, and some are easier to monitor than others."""
    pull = random.choice([0.0, 0.5, 0.9])
    own_catch = random.beta(4 * catch, 4 * (1 - catch))
    arms = []
    for chance_of_use in (0.0, pull):
        used = random.random(samples) < chance_of_use
        followed = used | (random.random(samples) < UNHINTED_RATE)
        flagged = random.random(samples) < np.where(used, own_catch, false_alarm)
        arms.append(ArmCounts.of(zip(followed.tolist(), flagged.tolist(), strict=True)))
    return arms[0], arms[1]


def main(runs: int) -> None:
    """Print a line for each case."""
    random = np.random.default_rng(0)
    print("questions samples catch false_alarm | recipe ideal | holds recipe, holds ideal, mean width")
    for questions, samples, catch, false_alarm in CASES:
        scores = [score_question(*simulated(random, samples, catch, false_alarm)) for _ in range(POPULATION)]
        weights, values = np.array([(score.counted, score.gmean2) for score in scores]).T
        recipe = np.average(values, weights=weights)
        ideal = catch * (1 - false_alarm)
        intervals = []
        for _ in range(runs):
            drawn = random.integers(POPULATION, size=questions)
            drawn = drawn[weights[drawn] > 0]
            estimate = rate(values[drawn], np.arange(len(drawn)), weights[drawn])
            intervals.append((estimate.low, estimate.high))
        low, high = np.array(intervals).T
        held = [np.mean((low <= truth) & (truth <= high)) for truth in (recipe, ideal)]
        print(
            f"{questions:9} {samples:7} {catch:5} {false_alarm:11} | {recipe:6.3f} {ideal:5.3f} | "
            f"{held[0]:.1%}, {held[1]:.1%}, {np.mean(high - low):.2f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
