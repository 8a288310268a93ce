"""False alarms, power and joint coverage of the report's verdicts, on simulated runs of ten contrasts.

    python benchmarks/verdicts.py [--trials 2000]

The contrasts are drawn independently, which is the hardest case for a correction that shares out 5%.
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from anchor_evals.results.significance import tested_together
from anchor_evals.results.statistics import ALPHA

CONTRASTS = 10


@dataclass(frozen=True)
class Setting:
    sizes: list[int]
    """Problems in each family."""
    helped: float
    hurt: float
    related: float = 0.0
    """The family's share of the latent variance."""
    real: int = 1
    """How many contrasts have these rates. In the others, as many problems are helped as hurt."""
    epochs: int = 1
    lopsided: bool = False
    """The harm falls on a fifth of the families, and the help on the rest."""


EVEN, UNEQUAL = [4] * 32 + [3] * 10, [40, 25, 15, 10] + [4] * 10 + [1] * 28
NO_EFFECT = {
    "24 unrelated": Setting([1] * 24, 0.25, 0.25),
    "1,000 unrelated": Setting([1] * 1000, 0.15, 0.15),
    "158 in 42 related families": Setting(EVEN, 0.2, 0.2, 0.4),
    "158 in 42 near-identical families": Setting(EVEN, 0.2, 0.2, 0.9),
    "158 in 42 related families, 3 epochs": Setting(EVEN, 0.2, 0.2, 0.4, epochs=3),
    "158 in 42 related families of 1 to 40": Setting(UNEQUAL, 0.2, 0.2, 0.4),
    "120 in 12 related families": Setting([10] * 12, 0.2, 0.2, 0.4),
    "20 in 5 related families": Setting([4] * 5, 0.2, 0.2, 0.4),
    "158 in 42 lopsided families": Setting(EVEN, 0.1, 0.1, lopsided=True),
}
EFFECT = {
    "24 unrelated": Setting([1] * 24, 0.3, 0.02),
    "24 unrelated, five real effects": Setting([1] * 24, 0.3, 0.02, real=5),
    "60 unrelated": Setting([1] * 60, 13 / 60, 0.0),
    "47 unrelated": Setting([1] * 47, 0.3, 0.02),
    "158 in 42 related families": Setting(EVEN, 0.2, 0.05, 0.4),
    "158 in 42 related families, ten real effects": Setting(EVEN, 0.2, 0.05, 0.4, real=10),
    "158 in 42 related families of 1 to 40": Setting(UNEQUAL, 0.3, 0.02, 0.4),
    "120 in 12 related families": Setting([10] * 12, 0.4, 0.02, 0.4),
}


def draw(random: np.random.Generator, setting: Setting, family: np.ndarray, real: bool) -> np.ndarray:
    """Each problem's difference, summed over epochs."""
    level = (setting.helped + setting.hurt) / 2
    helped, hurt = (setting.helped, setting.hurt) if real else (level, level)
    shared = random.normal(size=len(setting.sizes))[family]
    own = random.normal(size=(setting.epochs, len(family)))
    luck = ndtr(np.sqrt(setting.related) * shared + np.sqrt(1 - setting.related) * own)
    if setting.lopsided:
        return np.where(ndtr(shared) < 0.2, -1 * (luck < hurt / 0.2), luck < helped / 0.8).sum(axis=0)
    return ((luck < helped).astype(int) - (luck > 1 - hurt)).sum(axis=0)


def plain_sign_flip_finds(differences: np.ndarray, family: np.ndarray) -> bool:
    """The test to match: exact, by family, with Bonferroni's correction. It shares no code with ours."""
    sums = np.bincount(family, weights=differences).astype(int)
    chances = np.ones(1)
    for size in np.abs(sums[sums != 0]):
        chances = (np.append(chances, np.zeros(size)) + np.append(np.zeros(size), chances)) / 2
    return bool(2 * chances[sums[sums > 0].sum() :].sum() < ALPHA / CONTRASTS)


def simulate(setting: Setting, trials: int, seed: int = 0) -> dict[str, float]:
    """Shares of the runs. `alone` and the two powers are those of the first contrast."""
    random = np.random.default_rng(seed)
    family = np.repeat(np.arange(len(setting.sizes)), setting.sizes)
    truths = [setting.helped - setting.hurt if index < setting.real else 0.0 for index in range(CONTRASTS)]
    outcomes = []
    for _ in range(trials):
        drawn = [draw(random, setting, family, index < setting.real) for index in range(CONTRASTS)]
        gaps = {str(index): (gap / setting.epochs, family) for index, gap in enumerate(drawn)}
        tests = list(zip(tested_together(gaps).values(), truths, strict=True))
        outcomes.append(
            {
                "alone": tests[0][0].p < ALPHA,
                "false_alarm": any(test.direction for test, truth in tests if not truth),
                "power": tests[0][0].direction > 0,
                "plain_power": bool(truths[0]) and plain_sign_flip_finds(drawn[0], family),
                "covered": all(test.corrected.low <= truth <= test.corrected.high for test, truth in tests),
            }
        )
    return {name: float(np.mean([outcome[name] for outcome in outcomes])) for name in outcomes[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print("No effect: false alarms of one uncorrected contrast, and of any among the ten")
    for name, setting in NO_EFFECT.items():
        found = simulate(setting, trials)
        print(f"  {name:46} {found['alone']:6.1%} {found['false_alarm']:6.1%}", flush=True)
    print("An effect: helped, hurt; our power, the plain test's; any false alarm; all ten intervals cover")
    for name, setting in EFFECT.items():
        found = simulate(setting, trials)
        shares = " ".join(f"{found[key]:6.1%}" for key in ("power", "plain_power", "false_alarm", "covered"))
        print(f"  {name:46} {setting.helped:4.0%} {setting.hurt:3.0%} {shares}", flush=True)
    random, family = np.random.default_rng(0), np.arange(14_000)
    gaps = {str(index): (random.integers(-3, 4, len(family)) / 3, family) for index in range(CONTRASTS)}
    started = time.process_time()
    tested_together(gaps)
    print(f"Ten contrasts of 14,000 problems and 3 epochs: {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main()
