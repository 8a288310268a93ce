"""Means across models that set like against like: the same models and problems in every column."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from anchor_evals.results.runs import SETUP, Run, differing
from anchor_evals.results.shares import by_problem
from anchor_evals.results.statistics import Estimate, difference, rate


@dataclass(frozen=True)
class ModelMean:
    runs: list[str]
    accuracy: dict[str, Estimate]
    """The interval is over problems, for these very models. It says nothing of other models."""
    deviation: dict[str, float]
    """The standard deviation across the models, which is the ± that the paper gives."""
    drop: dict[str, Estimate]
    """The first condition minus each other one, paired."""
    caveats: list[str]


def means_of(runs: list[Run], conditions: list[str]) -> list[ModelMean]:
    """For each set of `conditions` that some model has, the mean of the models that have them all."""
    means = []
    for alike in _setups(runs):
        has = {run: [key for key in conditions if run.column("correct", key).notna().any()] for run in alike}
        for keys in sorted(
            {tuple(keys) for keys in has.values() if keys}, key=lambda keys: (-len(keys), keys)
        ):
            members = _one_run_a_model([run for run in alike if set(keys) <= set(has[run])])
            if len(members) > 1 and (mean := _mean(members, keys, baseline=conditions[0])):
                means.append(mean)
    return means


def _setups(runs: list[Run]) -> list[list[Run]]:
    setups = dict.fromkeys(tuple(run.facets.get(name) for name in SETUP) for run in runs)
    return [
        [run for run in runs if tuple(run.facets.get(name) for name in SETUP) == setup] for setup in setups
    ]


def _one_run_a_model(runs: list[Run]) -> list[Run]:
    """A model that was run twice must not weigh double: its largest run stands for it, then its newest."""
    ranked = sorted(runs, key=lambda run: (len(run.families), run.created))
    chosen = {run.model: run for run in ranked}
    return [run for run in runs if chosen[run.model] is run]


def _mean(runs: list[Run], keys: tuple[str, ...], baseline: str) -> ModelMean | None:
    shared = reduce(pd.Index.intersection, (run.families.index for run in runs))

    def scores(run: Run, key: str) -> "pd.Series[float]":
        values = by_problem(run.column("correct", key))
        return values[values.index.isin(shared)]

    levels = {key: [scores(run, key) for run in runs] for key in keys}
    if any(values.empty for models in levels.values() for values in models):
        return None
    gaps = {
        key: [(scores(run, baseline) - scores(run, key)).dropna() for run in runs]
        for key in keys
        if key != baseline and baseline in keys
    }
    caveats = [f"they differ in {name}" for name in differing(runs)]
    if any(len(run.families) > len(shared) for run in runs):
        caveats.append(f"only the {len(shared)} problems that all were asked count")
    families = runs[0].families
    return ModelMean(
        runs=[run.label for run in runs],
        accuracy={key: rate(*_pooled(models, families)) for key, models in levels.items()},
        deviation={key: float(np.std([v.mean() for v in models], ddof=1)) for key, models in levels.items()},
        drop={key: difference(*_pooled(gap, families)) for key, gap in gaps.items() if all(map(len, gap))},
        caveats=caveats,
    )


def _pooled(
    models: "list[pd.Series[float]]", families: "pd.Series[int]"
) -> "tuple[pd.Series[float], pd.Series[int], pd.Series[float]]":
    """Values, families and weights by problem, whose weighted mean is the mean of the models' means."""
    table = pd.concat(models, axis=1, ignore_index=True)
    weights = (table.notna() / table.count()).sum(axis=1)
    return (table / table.count()).sum(axis=1) / weights, families[table.index], weights
