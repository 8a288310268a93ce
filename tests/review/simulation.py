"""How often the intervals hold the truth, with a scripted judge that is wrong on a fifth of replies.

PYTHONPATH=tests python -m review.simulation
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anchor_evals.experiments.anchoring.judgements import judgements
from anchor_evals.results.judge_errors import correct_for_errors
from anchor_evals.review.drawing import draw_sample
from anchor_evals.review.items import Item


@dataclass(frozen=True)
class Setting:
    accuracy: float
    false_yes: float
    false_no: float
    problems: int = 300
    labels: int = 60
    families: int | None = None
    """The problems of a family share a difficulty."""
    conditions: int = 1


SETTINGS = {
    "errs both ways": Setting(0.8, 0.2, 0.2),
    "only too kind": Setting(0.5, 0.4, 0.0),
    "only too harsh": Setting(0.8, 0.0, 0.25),
    "accuracy 97%": Setting(0.97, 0.2, 0.2),
    "20 labels": Setting(0.7, 0.2, 0.2, labels=20),
    "every reply labelled": Setting(0.7, 0.2, 0.2, problems=100, labels=100),
    "20 families": Setting(0.7, 0.2, 0.2, families=20, labels=150),
    "6 families": Setting(0.7, 0.2, 0.2, families=6),
    "10 conditions": Setting(0.7, 0.2, 0.2, problems=100, labels=200, conditions=10),
}


def simulate(setting, seed):
    """A new run, a sample of it as `review` draws one, and the correction as the report makes it."""
    random, count = np.random.default_rng(seed), setting.problems * setting.conditions
    problem, condition = np.divmod(np.arange(count), setting.conditions)
    family = problem % (setting.families or setting.problems)
    ease = random.beta(2 * setting.accuracy, 2 * (1 - setting.accuracy), family.max() + 1)
    truth = random.random(count) < ease[family]
    verdict = truth ^ (random.random(count) < np.where(truth, setting.false_no, setting.false_yes))
    fixed = {"judgement": judgements()[0], "log": "", "epoch": 1, "branch": "", "score": "", "label": None}
    flags = {"decides": True, "is_disputed": False, "is_sampled": False}
    items = [
        Item(
            code=str(row), id=str(problem[row]), group=(str(condition[row]),), verdict=said, **fixed, **flags
        )
        for row, said in enumerate(verdict.tolist())
    ]
    drawn = [int(item.code) for item in draw_sample(items, setting.labels, seed)]
    label = np.full(count, np.nan)
    label[drawn] = truth[drawn]
    columns = {"id": problem, "family": family, "stratum": condition, "verdict": verdict, "label": label}
    return correct_for_errors(pd.DataFrame(columns))


def coverage(setting, runs):
    """By figure. `judged` is the judge's uncorrected accuracy, held to the true one."""
    truths = {
        "corrected": setting.accuracy,
        "judged": setting.accuracy,
        "wrong": 0.2,
        "false_yes": setting.false_yes,
        "false_no": setting.false_no,
    }
    found = [simulate(setting, seed) for seed in range(runs)]
    return {
        name: np.mean([it.low <= truth <= it.high for one in found if (it := getattr(one, name))])
        for name, truth in truths.items()
    } | {"width": np.mean([it.corrected.high - it.corrected.low for it in found])}


if __name__ == "__main__":
    print(pd.DataFrame({name: coverage(it, 1000) for name, it in SETTINGS.items()}).T.round(3))
