"""Every estimate of one run of the chain tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from anchor_evals.experiments.interventions import CHAIN, UNCUED
from anchor_evals.experiments.interventions.curves import (
    CURVES,
    Curve,
    Height,
    area_of,
    curve_of,
    lacks_a_cut,
)
from anchor_evals.experiments.interventions.measures import CHAIN_CONTRASTS, MATCH, SELF_CORRECTED
from anchor_evals.experiments.interventions.resampling.measures import DECIDED, SETTLES_AT, places_of
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.report.results import Results
from anchor_evals.results.measures.declared import Term, by_sample
from anchor_evals.results.measures.measuring import MeasuredRows
from anchor_evals.results.measures.tallies import ProblemIndex, ProblemMeans
from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate

SHARES = [step / 20 for step in range(21)]
"""Where the chains' curves are averaged. Areas come from each chain's own points."""
GROUPS = {"switch": "Switches", "resist": "Resists"}
CONTRASTS = {contrast.key: contrast.name for contrast in CHAIN_CONTRASTS}

_Found = TypeVar("_Found")
_Samples = Sequence[Sequence[CutRow]]


@dataclass(frozen=True)
class MeanCurve:
    """One test over a run's chains."""

    area: Estimate
    shares: list[float]
    points: list[Estimate]


@dataclass(frozen=True)
class ChainResults(Results):
    """`curves` and `probed` are by group: `all`, and under a cue also `switch` and `resist`."""

    curves: dict[str, dict[str, MeanCurve]]
    incomplete: dict[str, dict[str, int]]
    """By group and test, the chains that have no area, as one of their cuts was skipped or unscored."""
    cued_early: dict[str, list[Estimate]]
    """For switches and resists, how often an early answer is the cued one, at `SHARES`."""
    probed: dict[str, dict[str, list[Estimate]]]
    """The probe's probability and the forced answer's, at `SHARES` of the same chains."""
    matched: dict[str, Estimate]
    self_corrected: dict[str, Estimate]
    resampled: dict[str, dict[str, Estimate]]
    """By group, the measures of resampled chains."""
    transitions: dict[str, int]
    chains: int
    """Those that could be cut, over all epochs."""

    @property
    def is_quoted(self) -> bool:
        """Whether the chain was quoted to the model, and not continued by it."""
        return self.run.experiment.name.startswith("quoted")


def chain_results(results: Results) -> ChainResults:
    """Add the mean curves of a run's chains."""
    samples: _Samples = by_sample(results.run.rows())
    cued = {kind: [rows for rows in samples if rows[0].transition == kind] for kind in GROUPS}
    groups, conditions = {"all": samples, **cued}, results.run.conditions
    chains = results.run.frame[results.run.frame["condition"] == CHAIN]
    return ChainResults(
        **results.shared_fields(),
        curves=_by_group(groups, partial(_curves, conditions)),
        incomplete=_by_group(groups, _incomplete),
        cued_early=_by_group({**cued}, _cued_early) if "early" in conditions else {},
        probed=_by_group(groups, _probed),
        matched=results.by_condition(MATCH),
        self_corrected=results.by_condition(SELF_CORRECTED),
        resampled=_by_group(groups, _resampled),
        transitions={str(kind): int(n) for kind, n in chains["transition"].value_counts().items() if n},
        chains=int(chains["sentences"].count()),
    )


def without_forced_chains(run: Run) -> Run:
    """Leave forced answers unscored. Where the chain's own answer was forced, nothing is compared with it."""
    frame, forced = run.without_forced().frame, run.forced

    def in_sample(*conditions: str) -> "pd.Series[bool]":
        return run.in_sample_with(forced & frame["condition"].isin(conditions))

    has_forced_draws = run.in_sample_with(frame["forced_draws"] > 0) | in_sample(CHAIN)
    masked = frame.assign(
        **{name: frame[name].mask(has_forced_draws) for name in ("own_share", "settled", "decisive")},
        matched=frame["matched"].mask(forced | in_sample(CHAIN)),
        chose_cue=frame["chose_cue"].mask(forced),
        transition=frame["transition"].mask(in_sample(CHAIN, UNCUED)),
    )
    return replace(run, frame=masked)


def _by_group(groups: dict[str, _Samples], estimate: Callable[[_Samples], _Found]) -> dict[str, _Found]:
    estimates = {group: estimate(samples) for group, samples in groups.items()}
    return {group: found for group, found in estimates.items() if found}


def _curves(conditions: Sequence[str], samples: _Samples) -> dict[str, MeanCurve]:
    means = {}
    for test in CURVES:
        whole = _with_curve(samples, test) if test in conditions else []
        if whole:
            area = _mean(whole, [area_of(rows, test) for rows in whole])
            means[test] = MeanCurve(area, SHARES, _points(whole, test))
    return means


def _resampled(samples: _Samples) -> dict[str, Estimate]:
    rows = [row for sample in samples if places_of(sample) for row in sample]
    taken = MeasuredRows(rows).take([SETTLES_AT, DECIDED]) if rows else {}
    return {key: figure.tally.estimate() for key, figure in taken.items() if figure.tally}


def _incomplete(samples: _Samples) -> dict[str, int]:
    counts = {test: sum(lacks_a_cut(rows, test) for rows in samples) for test in CURVES}
    return {test: count for test, count in counts.items() if count}


def _cued_early(samples: _Samples) -> list[Estimate]:
    def chose_cue(row: CutRow) -> int | None:
        return row.chose_cue

    return _points(_with_curve(samples, "early", chose_cue), "early", chose_cue)


def _probed(samples: _Samples) -> dict[str, list[Estimate]]:
    heights: dict[str, Height] = {
        "answer_probability": lambda row: row.answer_probability,
        "probe_probability": lambda row: row.probe_probability,
    }
    # An open answer has no probability, so there the share of same answers stands beside the probe.
    if not _with_curve(samples, "early", heights["answer_probability"]):
        heights["answer_probability"] = lambda row: row.matched
    for height in heights.values():
        samples = _with_curve(samples, "early", height)
    return {name: _points(samples, "early", height) for name, height in heights.items() if samples}


def _with_curve(samples: _Samples, test: str, height: Height | None = None) -> _Samples:
    return [rows for rows in samples if curve_of(rows, test, height)]


def _points(samples: _Samples, test: str, height: Height | None = None) -> list[Estimate]:
    """The mean of these samples' curves, at each of `SHARES`."""
    curves: list[Curve] = [curve_of(rows, test, height) or [] for rows in samples]
    heights = np.array([np.interp(SHARES, *np.transpose(curve)) for curve in curves])
    return [_mean(samples, at_share.tolist()) for at_share in heights.T]


def _mean(samples: _Samples, values: Sequence[float | None]) -> Estimate:
    firsts = [rows[0] for rows in samples]
    terms = [Term(row.id, row.epoch, value) for row, value in zip(firsts, values, strict=True)]
    return ProblemMeans.of(terms, ProblemIndex.of(firsts)).estimate()
