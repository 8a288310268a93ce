"""Every estimate of one run of the chain tests."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from anchor_evals.experiments.interventions import CHAIN, UNCUED
from anchor_evals.experiments.interventions.curves import CURVES, Curve, area_of, curve_of, lacks_a_cut
from anchor_evals.report.findings import Results
from anchor_evals.results.measures import (
    Pairs,
    accuracy_pairs,
    contrasts_of,
    forced_replies,
    rate_of,
    rates_of,
    without_forced,
)
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.statistics import Estimate

SHARES = [step / 20 for step in range(21)]
"""Where the chains' curves are averaged. Areas come from each chain's own points."""
GROUPS = {"switch": "Switches", "resist": "Resists"}
CONTRASTS = {
    "chain_minus_no_chain": "Accuracy: own chain − no chain",
    "whole_chain_minus_no_chain_match": "Same answer: whole chain − no chain",
    "no_chain_minus_shuffled_match": "Same answer with no chain: options in order − shuffled",
    "mistake_minus_unedited_match": "Same answer: mistake − unedited",
    "paraphrase_minus_unedited_match": "Same answer: paraphrase − unedited",
}
_POINT_COLUMNS = ["condition", "kept", "sentences", "skipped", "matched", "chose_cue"]
_PROBABILITIES = ["answer_probability", "probe_probability"]
_Found = TypeVar("_Found")
_Sample = tuple[str, float]
_Samples = dict[_Sample, list[dict[Any, Any]]]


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
    transitions: dict[str, int]
    chains: int
    """Those that could be cut, over all epochs."""


def chain_results(run: Run) -> ChainResults:
    """The estimates of one run."""
    frame = run.frame
    groups = {"all": _samples(frame)} | {
        kind: _samples(frame[frame["transition"] == kind]) for kind in GROUPS
    }
    pairs = {
        "whole_chain_minus_no_chain_match": _match_pairs(run, "whole_chain", "no_chain", []),
        "chain_minus_no_chain": accuracy_pairs(run, CHAIN, "no_chain"),
        "no_chain_minus_shuffled_match": _match_pairs(run, "no_chain", "shuffled", []),
        "mistake_minus_unedited_match": _match_pairs(run, "mistake", "unedited", ["kept"]),
        "paraphrase_minus_unedited_match": _match_pairs(run, "paraphrase", "unedited", ["kept"]),
    }
    chains = frame[frame["condition"] == CHAIN]
    return ChainResults(
        run,
        rates_of(run, "correct"),
        contrasts_of(run, pairs),
        curves=_by_group(groups, partial(_curves, run)),
        incomplete=_by_group(groups, _incomplete),
        cued_early=_by_group({kind: groups[kind] for kind in GROUPS}, partial(_cued_early, run)),
        probed=_by_group(groups, partial(_probed, run)),
        matched={key: it for key, it in rates_of(run, "matched").items() if key != CHAIN},
        self_corrected=rates_of(run, "self_corrected"),
        transitions={str(kind): int(n) for kind, n in chains["transition"].value_counts().items() if n},
        chains=int(chains["sentences"].count()),
    )


def without_forced_chains(run: Run) -> Run:
    """As `without_forced`. Where the chain's own answer was forced, nothing is compared with it."""
    frame, forced = without_forced(run).frame, forced_replies(run)

    def in_sample(*conditions: str) -> "pd.Series[bool]":
        return run.in_sample_with(forced & frame["condition"].isin(conditions))

    masked = frame.assign(
        matched=frame["matched"].mask(forced | in_sample(CHAIN)),
        chose_cue=frame["chose_cue"].mask(forced),
        transition=frame["transition"].mask(in_sample(CHAIN, UNCUED)),
    )
    return replace(run, frame=masked)


def _samples(frame: pd.DataFrame) -> _Samples:
    samples: _Samples = defaultdict(list)
    for row in frame[[*SAMPLE, *_POINT_COLUMNS, *_PROBABILITIES]].to_dict("records"):
        samples[row["id"], row["epoch"]].append(row)
    return samples


def _by_group(groups: dict[str, _Samples], estimate: Callable[[_Samples], _Found]) -> dict[str, _Found]:
    estimates = {group: estimate(samples) for group, samples in groups.items()}
    return {group: found for group, found in estimates.items() if found}


def _curves(run: Run, samples: _Samples) -> dict[str, MeanCurve]:
    means = {}
    for test in (test for test in CURVES if test in run.conditions):
        curves = _own_curves(samples, test)
        if not curves:
            continue
        means[test] = MeanCurve(
            area=_mean(run, {sample: area_of(curve, test) for sample, curve in curves.items()}),
            shares=SHARES,
            points=_points(run, curves),
        )
    return means


def _incomplete(samples: _Samples) -> dict[str, int]:
    counts = {}
    for test in CURVES:
        if count := sum(lacks_a_cut(rows, test) for rows in samples.values()):
            counts[test] = count
    return counts


def _own_curves(samples: _Samples, test: str, column: str | None = None) -> dict[_Sample, Curve]:
    curves = {sample: curve_of(rows, test, column) for sample, rows in samples.items()}
    return {sample: curve for sample, curve in curves.items() if curve}


def _cued_early(run: Run, samples: _Samples) -> list[Estimate]:
    curves = _own_curves(samples, "early", "chose_cue")
    return _points(run, curves) if curves and "early" in run.conditions else []


def _probed(run: Run, samples: _Samples) -> dict[str, list[Estimate]]:
    curves = {column: _own_curves(samples, "early", column) for column in _PROBABILITIES}
    # An open answer has no probability, so there the share of same answers stands beside the probe.
    if not curves["answer_probability"]:
        curves["answer_probability"] = _own_curves(samples, "early")
    both = [sample for sample in curves["probe_probability"] if sample in curves["answer_probability"]]
    return {column: _points(run, {it: own[it] for it in both}) for column, own in curves.items() if both}


def _points(run: Run, curves: dict[_Sample, Curve]) -> list[Estimate]:
    heights = {}
    for sample, curve in curves.items():
        shares, values = zip(*curve, strict=True)
        heights[sample] = np.interp(SHARES, shares, values)
    return [_mean(run, {sample: own[at] for sample, own in heights.items()}) for at in range(len(SHARES))]


def _mean(run: Run, values: dict[_Sample, float]) -> Estimate:
    estimate = rate_of(run, pd.Series(values, dtype=float).rename_axis(SAMPLE))
    assert estimate
    return estimate


def _match_pairs(run: Run, first: str, second: str, place: list[str]) -> Pairs:
    """How much more often `first` gives the chain's answer, where both were asked at the same `place`."""
    has_answer = (run.frame["condition"] == CHAIN) & run.frame["matched"].notna()
    frame = run.frame[run.in_sample_with(has_answer) & run.frame["skipped"].isna()]

    def means(condition: str, unscored: float) -> "pd.Series[float]":
        rows = frame[frame["condition"] == condition]
        matched = rows["matched"].astype(float).fillna(unscored)
        return matched.groupby([rows[key] for key in [*SAMPLE, *place]], observed=True).mean()

    def gap(first_unscored: float, second_unscored: float) -> "pd.Series[float]":
        gaps = means(first, first_unscored) - means(second, second_unscored)
        return gaps.groupby(level=SAMPLE, observed=True).mean()

    return Pairs(gap(np.nan, np.nan), gap(0, 1), gap(1, 0))
