"""How often the report's intervals cover a known truth. Run this file to print the table."""

import numpy as np
from scipy.special import ndtri

from anchor_evals.results import significance
from anchor_evals.results.statistics import rate

# Name: (accuracy, the other condition's accuracy, share of the variance that is the family's, epochs)
SCENARIOS = {
    "50% and 30%, unrelated problems": (0.5, 0.3, 0.0, 1),
    "50% and 30%, related problems": (0.5, 0.3, 0.4, 1),
    "50% and 50%, related problems": (0.5, 0.5, 0.4, 1),
    "85% and 28%, related problems": (0.85, 0.28, 0.4, 1),
    "77% and 58%, near-identical problems": (0.77, 0.58, 0.9, 1),
    "77% and 58%, related problems, 3 epochs": (0.77, 0.58, 0.4, 3),
    "93% and 8%, related problems": (0.93, 0.08, 0.4, 1),
}


def coverage(first, second, family_share, epochs, *, problems=158, families=42, trials=2000, seed=0):
    """The shares of trials in which the intervals hold `first`, and `first - second`.

    A reply is right when a standard normal falls below the accuracy's quantile. That normal is the sum of
    the family's, the problem's and the reply's parts, and half of the first two is common to both conditions.
    """
    random = np.random.default_rng(seed)
    family = np.arange(problems) % families
    thresholds = ndtri([first, second])[:, None, None]

    def half_shared(size):
        return (random.normal(size=size) + random.normal(size=(2, size))) / np.sqrt(2)

    covered = np.zeros(2)
    for _ in range(trials):
        own = (half_shared(problems)[..., None] + random.normal(size=(2, problems, epochs))) / np.sqrt(2)
        latent = np.sqrt(family_share) * half_shared(families)[:, family, None]
        scores = (latent + np.sqrt(1 - family_share) * own < thresholds).mean(axis=2)
        accuracy = rate(scores[0], family)
        gap = significance.tested_together({"gap": (scores[0] - scores[1], family)})["gap"].estimate
        covered += [accuracy.low <= first <= accuracy.high, gap.low <= first - second <= gap.high]
    return covered / trials


if __name__ == "__main__":
    for problems, families in [(158, 42), (20, 5)]:
        print(f"{problems} problems in {families} families: accuracy, paired difference")
        for name, scenario in SCENARIOS.items():
            covered = coverage(*scenario, problems=problems, families=families, trials=4000)
            print(f"  {name:42} {covered[0]:6.1%} {covered[1]:6.1%}")
