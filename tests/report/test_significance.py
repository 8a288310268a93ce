"""The test behind a verdict: against SciPy, against known p-values, and by simulation."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from anchor_evals.results import significance
from anchor_evals.results.significance import holm, sign_flip_p

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "verdicts.py"))


@pytest.mark.parametrize("epochs", [1, 3, 7])
def test_p_is_what_scipy_gets_by_listing_every_flip(epochs):
    random = np.random.default_rng(epochs)
    for _ in range(5):
        family, whole = random.integers(0, 9, 30), random.integers(-epochs, 2 * epochs, 30).clip(max=epochs)
        listed = permutation_test(
            (np.bincount(family, weights=whole),), np.sum, permutation_type="samples", n_resamples=np.inf
        )
        assert sign_flip_p(whole / epochs, family) == pytest.approx(listed.pvalue)


@pytest.mark.parametrize(("helped", "hurt", "level"), [(13, 0, 47), (2, 9, 0), (5, 5, 1), (3100, 2900, 8000)])
def test_unrelated_problems_get_mcnemars_exact_test(helped, hurt, level):
    values = [1] * helped + [-1] * hurt + [0] * level
    assert sign_flip_p(values, range(len(values))) == pytest.approx(binomtest(helped, helped + hurt).pvalue)


def test_a_coarser_grid_barely_moves_p():
    values = np.random.default_rng(0).uniform(-0.95, 1, 3000)
    from_normal = binomtest(int(5e5 + 500 * values.sum() / np.sqrt(values @ values)), 10**6).pvalue
    assert sign_flip_p(values, range(3000)) == pytest.approx(from_normal, rel=0.15)


def test_holm_steps_down_and_never_reorders():
    assert holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.9}) == pytest.approx(
        {"b": 0.04, "c": 0.09, "a": 0.09, "d": 0.9}
    )


def test_intervals_leave_out_zero_exactly_when_the_test_is_clear():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(60):
        family = random.integers(0, random.integers(1, 40), 60)
        gaps = {
            str(index): (random.choice([-1, 0, 1], 60, p=random.dirichlet([1, 4, 1])), family)
            for index in range(5)
        }
        for test in significance.tested_together(gaps).values():
            verdicts.add(test.direction)
            assert test.corrected.low <= test.estimate.low and test.estimate.high <= test.corrected.high
            for interval, p in ((test.estimate, test.p), (test.corrected, test.corrected_p)):
                assert interval.low <= interval.value <= interval.high
                assert (interval.low > 0 or interval.high < 0) == (p < 0.05)
    assert verdicts == {-1, 0, 1}


@pytest.mark.parametrize(
    "name", ["158 in 42 near-identical families", "158 in 42 related families of 1 to 40"]
)
def test_false_alarms_stay_within_five_per_cent_over_ten_contrasts(name):
    assert BENCHMARK["simulate"](BENCHMARK["NO_EFFECT"][name], 200)["false_alarm"] <= 0.05


def test_the_simulation_catches_a_test_that_ignores_families(monkeypatch):
    monkeypatch.setattr(significance, "sign_flip_p", lambda gap, _: sign_flip_p(gap, range(len(gap))))
    setting = BENCHMARK["NO_EFFECT"]["158 in 42 near-identical families"]
    assert BENCHMARK["simulate"](setting, 40)["false_alarm"] > 0.3


def test_power_is_no_lower_than_the_plain_sign_flip_tests():
    found = BENCHMARK["simulate"](BENCHMARK["EFFECT"]["24 unrelated"], 200)
    assert found["power"] >= found["plain_power"] > 0.12
