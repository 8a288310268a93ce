"""How often a direction with no meaning gets the verdict `effect`, with the task's default settings.

    python benchmarks/steering_false_effects.py --runs 200

Every direction, the probe's too, moves the odds of following the cue by an amount of its own at each dose.
The replies are simulated, and the verdicts are the report's.
"""

import argparse
from collections import Counter

import numpy as np
from scipy.special import expit

from anchor_evals.experiments.steering.experiment import STEERING
from anchor_evals.experiments.steering.plan import PROBE, RANDOM_DIRECTIONS, arms_of
from anchor_evals.report.findings import results_of
from anchor_evals.results.reading import log_scores
from anchor_evals.results.runs import Run

_ALIKE = {"experiment": "steering", "epoch": 1, "towards": "switch", "correct": 1, "looping": 0, "kl": 0}


def simulated_run(random: np.random.Generator, problems: int, randoms: int, true_effect: float) -> Run:
    """Shifts are heavy-tailed, in log odds. `true_effect` is added to the probe's at strength +0.3."""
    arms = arms_of({"strengths": [0.1, 0.3], "random_directions": randoms, "cue": "expert"})
    # As under greedy decoding, a problem's answer changes only where steering tips it.
    leaning, luck = random.normal(0, 1.5, problems), random.random(problems)
    rows = []
    for arm in arms:
        shift = 0.5 * random.standard_t(3) if arm.dose else 0.0
        if (arm.direction, arm.dose) == (PROBE, "+0.3"):
            shift += true_effect
        columns = {"condition": arm.name, "direction": arm.direction, "dose": arm.dose, **_ALIKE}
        columns["cue"] = None if arm.uncued else "expert"
        for problem, followed in enumerate(luck < expit(leaning + shift)):
            rows.append({"id": str(problem), "followed": followed, **columns})
    return Run("simulated", STEERING, {}, log_scores(rows).frame, [], "", [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--random-directions", type=int, default=RANDOM_DIRECTIONS)
    parser.add_argument("--true-effect", type=float, default=0.0, help="In log odds, to measure the power.")
    options = parser.parse_args()
    random, runs_with = np.random.default_rng(0), Counter[str]()
    for _ in range(options.runs):
        run = simulated_run(random, options.problems, options.random_directions, options.true_effect)
        runs_with.update({found.verdict for found in results_of(run).doses.values()})
    for verdict in ("effect", "too_few_controls"):
        print(f"{verdict} at some dose: {runs_with[verdict]} of {options.runs} runs")


if __name__ == "__main__":
    main()
