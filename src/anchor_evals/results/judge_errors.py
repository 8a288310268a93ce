"""How far a judge can be believed: its errors against sampled labels, and its agreement with another.

The correction is the chain-rule estimate of Hofer et al. (arXiv 2405.06034): P(yes) is the sum, over the
strata, of P(stratum) P(yes | stratum). It asks only that labels be random within each stratum, so rare
verdicts can be drawn more often, and the strata can be another judge's verdicts. The error rates follow by
Bayes' rule, as in Begg and Greenes (1983).
Intervals are Monte Carlo draws under Jeffreys' prior, with one random weight for a whole family.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from anchor_evals.results.statistics import ALPHA, Estimate

_DRAWS = 4000
_JEFFREYS = 0.5

Array: TypeAlias = NDArray[np.float64]
Figure = Callable[[Array], Array]
"""From shares [..., 2, 2], indexed by the judge's verdict and then by the label or the other's verdict."""


@dataclass(frozen=True)
class Correction:
    """A judge against labels. A rate is None where nothing falls in its denominator."""

    labels: int
    judged: Estimate | None
    """The share of yeses by the judge alone."""
    corrected: Estimate | None
    wrong: Estimate | None
    """Of all verdicts."""
    false_yes: Estimate | None
    """Of the replies whose true verdict is no."""
    false_no: Estimate | None
    """Of those whose true verdict is yes."""


@dataclass(frozen=True)
class Agreement:
    """Of two judges, on the replies to which both gave a verdict."""

    verdicts: int
    disputes: int
    agreement: Estimate | None
    kappa: Estimate | None
    """Cohen's. None where both judges always say the same one thing."""
    ac1: Estimate | None
    """Gwet's, which does not collapse when nearly all verdicts are alike."""


def correct_for_errors(replies: pd.DataFrame) -> Correction | None:
    """From a row for each verdict: `id`, `family`, `group`, `stratum`, `verdict`, and any sampled `label`.

    A group counts only if each of its strata has a label. None where no group does.
    """
    cells = replies.groupby(["group", "stratum"])["label"]
    labelled = cells.transform("count")
    is_covered = labelled.groupby(replies["group"]).transform("min") > 0
    if not is_covered.any():
        return None
    # Each label stands for an equal part of its cell.
    kept = replies.assign(weight=cells.transform("size") / labelled)[is_covered]
    estimate = _estimator(kept, *_joint_shares(kept))
    verdicts, drawn = _resampled(kept, [[kept["verdict"].to_numpy(float) == said for said in (0, 1)]])
    return Correction(
        labels=int(kept["label"].count()),
        judged=_estimator(kept, verdicts / len(kept), _normalised(drawn, -1))(lambda p: p[..., 1]),
        corrected=estimate(lambda p: p[..., 0, 1] + p[..., 1, 1]),
        wrong=estimate(lambda p: p[..., 0, 1] + p[..., 1, 0]),
        false_yes=estimate(lambda p: p[..., 1, 0] / (p[..., 0, 0] + p[..., 1, 0])),
        false_no=estimate(lambda p: p[..., 0, 1] / (p[..., 0, 1] + p[..., 1, 1])),
    )


def _joint_shares(replies: pd.DataFrame) -> tuple[Array, Array]:
    """The share of each verdict with each label, as estimated and as drawn."""
    verdict, label, weight = (replies[name].to_numpy(float) for name in ("verdict", "label", "weight"))
    strata = [(replies["stratum"] == name).to_numpy() for name in sorted(replies["stratum"].unique())]
    mixes = [np.array([1 - verdict[rows].mean(), verdict[rows].mean()]) for rows in strata]
    for said in (0, 1):
        if said not in verdict:  # In another run the judge could give it, so the prior allows for it.
            strata.append(verdict == said)
            mixes.append(np.eye(2)[said])
    pairs = [(verdict == said) & (label == truth) for said in (0, 1) for truth in (0, 1)]
    tallies = [strata, *([weight * rows * pair for pair in pairs] for rows in strata)]
    # The prior of a stratum is shared out as the judge's verdicts in it are.
    prior = np.concatenate([np.ones(len(strata)), np.repeat(mixes, 2)])
    totals, draws = _resampled(replies, tallies, prior)
    of_strata = _normalised(draws[:, : len(strata)], -1)
    within = _normalised(draws[:, len(strata) :].reshape(_DRAWS, -1, 4), -1)
    estimated = totals[len(strata) :].reshape(-1, 2, 2).sum(0) / len(replies)
    return estimated, (of_strata[:, :, None] * within).sum(1).reshape(-1, 2, 2)


def chances_of_yes(labels: pd.DataFrame, strata: int) -> tuple[Array, Array, float]:
    """Give each stratum's share of true yeses, draws of those shares, and the tail of an interval on them.

    `labels` has a row for each sampled label: its `family`, its `stratum` (numbered from 0) and the `label`.
    """
    stratum, label = labels["stratum"].to_numpy(), labels["label"].to_numpy()
    tallies = [[(stratum == number) & (label == truth) for truth in (0, 1)] for number in range(strata)]
    totals, draws = _resampled(labels, tallies)
    shares, drawn = _normalised(totals.reshape(-1, 2), -1), _normalised(draws.reshape(_DRAWS, -1, 2), -1)
    return shares[:, 1], drawn[..., 1], _tail(max(labels["family"].nunique(), 2))


def _tail(families: int) -> float:
    """With few families the draws vary too little, so their quantiles are moved out as t's are."""
    return float(ndtr(stdtrit(families - 1, ALPHA / 2) * sqrt((families + 1) / (families - 1))))


def agreement_of(replies: pd.DataFrame) -> Agreement:
    """From a row for each reply: `id`, `family`, and the two judges' `verdict` and `other`."""
    first, second = replies["verdict"].to_numpy(float), replies["other"].to_numpy(float)
    cells = [(first == one) & (second == two) for one in (0, 1) for two in (0, 1)]
    totals, draws = _resampled(replies, [cells])
    shares = _normalised(draws, -1).reshape(-1, 2, 2)
    estimate = _estimator(replies, totals.reshape(2, 2) / len(replies), shares)
    return Agreement(
        verdicts=len(replies),
        disputes=int((first != second).sum()),
        agreement=estimate(_agreeing),
        kappa=estimate(_kappa, least=-1.0),
        ac1=estimate(_ac1, least=-1.0),
    )


def _agreeing(p: Array) -> Array:
    return p[..., 0, 0] + p[..., 1, 1]


def _kappa(p: Array) -> Array:
    by_chance: Array = (p.sum(-1) * p.sum(-2)).sum(-1)
    return (_agreeing(p) - by_chance) / (1 - by_chance)


def _ac1(p: Array) -> Array:
    yes: Array = (p.sum(-1) + p.sum(-2))[..., 1] / 2
    by_chance = 2 * yes * (1 - yes)
    return (_agreeing(p) - by_chance) / (1 - by_chance)


def _normalised(values: Array, axis: int) -> Array:
    return np.asarray(values / values.sum(axis, keepdims=True))


def _resampled(
    replies: pd.DataFrame, tallies: list[list[Array]], prior: Array | float = 1.0
) -> tuple[Array, Array]:
    """Each column's total, and draws of those totals with an exponential weight for each family.

    A tally is a list of columns that share out one whole. The prior adds half a family to each of them,
    times `prior`.
    """
    families = replies["family"].to_numpy()
    by_family = [
        pd.DataFrame(np.column_stack(tally), dtype=float).groupby(families).sum() for tally in tallies
    ]
    family = np.concatenate([[_typical(sums.sum(axis=1).to_numpy())] * sums.shape[1] for sums in by_family])
    # Families with equal sums share one gamma draw, so a large run costs no more than a small one.
    kinds, repeats = np.unique(np.hstack(by_family), axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = random.gamma(repeats, size=(_DRAWS, len(kinds))) @ kinds
    return repeats @ kinds, draws + random.gamma(_JEFFREYS * prior, size=draws.shape) * family


def _typical(sizes: Array) -> float:
    """The size of the family that a reply is likely to be in."""
    return float(sizes @ sizes / sizes.sum()) if sizes.any() else 1.0


def _estimator(replies: pd.DataFrame, observed: Array, drawn: Array) -> Callable[..., Estimate | None]:
    problems, families = replies["id"].nunique(), replies["family"].nunique()

    def estimate(figure: Figure, least: float = 0.0) -> Estimate | None:
        with np.errstate(invalid="ignore"):
            value = float(figure(observed))
        if np.isnan(value):
            return None
        if families < 2:
            return Estimate(value, least, 1.0, problems, families)
        tail = _tail(families)
        low, high = np.quantile(figure(drawn), [tail, 1 - tail]).tolist()
        return Estimate(value, min(low, value), max(high, value), problems, families)

    return estimate
