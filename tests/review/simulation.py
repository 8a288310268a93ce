"""How often the intervals hold the truth, with a scripted judge that is wrong on a fifth of replies.

PYTHONPATH=tests python -m review.simulation
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anchor_evals.experiments.anchoring.judgements import JUDGEMENTS
from anchor_evals.results.judge_errors import correct_for_errors
from anchor_evals.results.labels import LabelRecord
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
    drawn_under: tuple[float, float] | None = None
    """The false yeses and noes of an earlier judge, within whose verdicts the sample was drawn."""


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
    "drawn under a better judge": Setting(0.9, 0.2, 0.2, drawn_under=(0.05, 0.02)),
    "drawn under a kinder judge": Setting(0.7, 0.2, 0.2, drawn_under=(0.6, 0.0)),
}


def simulate(setting, seed):
    """A new run, a sample of it as `review` draws one, and the correction as the report makes it."""
    random, count = np.random.default_rng(seed), setting.problems * setting.conditions
    problem, condition = np.divmod(np.arange(count), setting.conditions)
    family = problem % (setting.families or setting.problems)
    ease = random.beta(2 * setting.accuracy, 2 * (1 - setting.accuracy), family.max() + 1)
    truth = random.random(count) < ease[family]

    def judged(false_yes, false_no):
        return truth ^ (random.random(count) < np.where(truth, false_no, false_yes))

    verdict = judged(setting.false_yes, setting.false_no)
    stratum = judged(*setting.drawn_under) if setting.drawn_under else verdict
    fixed = {
        "judgement": JUDGEMENTS[0],
        "log": "",
        "task_id": "",
        "epoch": 1,
        "branch": "",
        "assessment": "",
    }
    records = {said: LabelRecord(verdicts={"": said}) for said in (False, True)}
    items = [
        Item(
            id=str(problem[row]),
            reply_hash=str(row),
            group=(str(condition[row]),),
            verdict=said,
            record=records[said],
            **fixed,
        )
        for row, said in enumerate(stratum.tolist())
    ]
    drawn = [int(item.reply_hash) for item in draw_sample(items, setting.labels, seed)]
    label = np.full(count, np.nan)
    label[drawn] = truth[drawn]
    columns = {"id": problem, "family": family, "group": condition, "stratum": stratum}
    return correct_for_errors(pd.DataFrame(columns | {"verdict": verdict, "label": label}))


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
    } | {
        "bias": np.mean([one.corrected.value for one in found]) - setting.accuracy,
        "width": np.mean([it.corrected.high - it.corrected.low for it in found]),
    }


if __name__ == "__main__":
    print(pd.DataFrame({name: coverage(it, 1000) for name, it in SETTINGS.items()}).T.round(3))
