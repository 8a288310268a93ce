"""What neighbouring places say about an answer's share. It guides the search, and enters no interval.

The share is taken to be a Markov chain on a grid: across most sentences it barely moves, and across a
few it jumps anywhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchor_evals.experiments.interventions.resampling.intervals import Answers

JUMP = 0.25
"""The search is for moves of this size and more, so that it does not lose those of 30 points."""

_SHARES = np.linspace(0.005, 0.995, 34)
_DISTANCES = np.abs(_SHARES[:, None] - _SHARES[None, :])


def _step(spread: float) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = np.exp(-_DISTANCES / spread)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


_STEP = 0.8 * _step(0.03) + 0.15 * _step(0.12) + 0.05 * _step(np.inf)


class Smoothed(NamedTuple):
    """One answer along a chain."""

    shares: NDArray[np.float64]
    """Its likely share at each place."""
    jump_chances: NDArray[np.float64]
    """For each sentence, the chance that the share jumps across it."""


def smooth(answer: str, places: Sequence[Answers]) -> Smoothed:
    """Weigh the draws at every place, by the forward-backward algorithm."""
    hits = np.array([answers.count(answer) for answers in places])
    misses = np.array([len(answers) - answers.count(None) for answers in places]) - hits
    log_fit = np.outer(hits, np.log(_SHARES)) + np.outer(misses, np.log(1 - _SHARES))
    fit = np.exp(log_fit - log_fit.max(axis=1, keepdims=True))
    # Each holds the evidence of a place itself, and of all places on one side of it.
    forward, backward = fit.copy(), fit.copy()
    for place in range(1, len(places)):
        forward[place] *= forward[place - 1] @ _STEP
        forward[place] /= forward[place].sum()
        backward[-place - 1] *= _STEP @ backward[-place]
        backward[-place - 1] /= backward[-place - 1].sum()
    jumps = ((forward[:-1] @ (_STEP * (_DISTANCES >= JUMP))) * backward[1:]).sum(axis=1)
    every_move = ((forward[:-1] @ _STEP) * backward[1:]).sum(axis=1)
    weights = forward.copy()
    weights[:-1] *= backward[1:] @ _STEP.T
    return Smoothed(weights @ _SHARES / weights.sum(axis=1), jumps / every_move)
