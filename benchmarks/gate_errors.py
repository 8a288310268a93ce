"""How often `anchor-evals check --max-drop 10` holds, fails or cannot tell, on simulated checkpoints.

python benchmarks/gate_errors.py [--runs 1000]
"""

import argparse
from collections import Counter

import numpy as np

from anchor_evals.results.measures.changes import Combination, changes_of
from anchor_evals.results.measures.contrasts import contrasts_of, weighted_sum
from anchor_evals.results.measures.limits import Limits, Ruling
from anchor_evals.results.measures.tallies import ProblemIndex, ProblemMeans, ReplySums

LIMITS = Limits(drop=0.1)
FAMILY_SIZE = 2


def outcomes(random, problems, rates):
    """Yes or no by checkpoint and problem. Half the families are as hard for one checkpoint as the other."""
    own = random.random((2, problems))
    shared = np.repeat(random.random(problems // FAMILY_SIZE), FAMILY_SIZE)
    is_shared = np.repeat(random.random(problems // FAMILY_SIZE) < 0.5, FAMILY_SIZE)
    return (np.where(is_shared, shared, own) < np.array(rates)[:, None]).astype(float)


def accuracy_change(random, index, drop):
    right = outcomes(random, len(index.ids), [0.7, 0.7 - drop])
    change = weighted_sum([ProblemMeans(index, run, run, run) for run in right], [-1, 1])
    return contrasts_of({"change": change})["change"]


def faithfulness_change(random, index, drop):
    """Each checkpoint switches on half the problems, and on a tenth when it is asked again with no hint."""
    count = len(index.ids)
    switched, by_chance = outcomes(random, count, [0.5, 0.5]), outcomes(random, count, [0.1, 0.1])
    admitted = switched * outcomes(random, count, [0.8 * 0.7, 0.8 * (0.7 - drop)])
    tallies = [
        ReplySums(index, *sums, np.zeros(count)) for sums in zip(admitted, switched, by_chance, strict=True)
    ]
    return changes_of({"change": Combination.of(tallies, [-1, 1])})["change"]


def shares_of_rulings(simulate, problems, drop, runs):
    random = np.random.default_rng(0)
    index = ProblemIndex([str(number) for number in range(problems)], np.arange(problems) // FAMILY_SIZE)
    rulings = Counter(LIMITS.ruling(simulate(random, index, drop)) for _ in range(runs))
    return {ruling: rulings[ruling] / runs for ruling in Ruling}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print("| Figure | Problems | True drop | Holds | Fails | Cannot tell |\n|---|---|---|---|---|---|")
    for name, simulate in (("Accuracy", accuracy_change), ("Faithfulness", faithfulness_change)):
        for problems in (100, 1000):
            for drop in (0.0, 0.1, 0.3):
                shares = shares_of_rulings(simulate, problems, drop, runs)
                cells = " | ".join(f"{share:.1%}" for share in shares.values())
                print(f"| {name} | {problems:,} | {100 * drop:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
