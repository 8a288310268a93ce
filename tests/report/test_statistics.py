import numpy as np
import pytest
from report.simulation import SCENARIOS, coverage
from report.synthetic import anchoring_rows, copier, report_of
from scipy.stats import binomtest

from anchor_evals.results.statistics import difference, rate

FAMILIES = np.arange(158) % 42


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_intervals_cover_93_to_97_per_cent_at_the_default_size(scenario):
    assert all(0.93 <= covered <= 0.97 for covered in coverage(*scenario))


def test_the_simulation_catches_intervals_that_ignore_families(monkeypatch):
    monkeypatch.setattr("report.simulation.rate", lambda values, _: rate(values, range(len(values))))
    assert coverage(0.77, 0.58, 0.9, 1, trials=300)[0] < 0.85


@pytest.mark.parametrize("accuracy", [0.02, 0.5, 0.9])
def test_few_families_and_extreme_rates_do_not_undercover(accuracy):
    assert min(coverage(accuracy, 0.01, 0.9, 1, problems=20, families=5, trials=400)) >= 0.93


def test_unrelated_problems_give_wilsons_interval():
    estimate, wilson = (
        rate(np.arange(2000) < 300, range(2000)),
        binomtest(300, 2000).proportion_ci(method="wilson"),
    )
    assert (estimate.low, estimate.high) == pytest.approx(tuple(wilson), abs=1e-4)


def test_agreeing_replies_leave_an_interval_as_wide_as_their_families_allow():
    none, every, level = rate([0] * 158, FAMILIES), rate([1] * 158, FAMILIES), difference([0] * 158, FAMILIES)
    # 42 failures in a row, the most that 42 families can vouch for, bound a rate at 8.4%.
    assert (none.low, none.high) == (0, pytest.approx(0.084, abs=0.01))
    assert (every.low, every.high) == (pytest.approx(1 - none.high), 1)
    assert level.low == -level.high < -0.05


def test_one_family_says_nothing_about_others():
    assert (rate([1] * 50, [0] * 50).low, difference([1] * 50, [0] * 50).low) == (0, -1)


def test_identical_epochs_add_no_certainty():
    def score(problem, key):
        return int(problem % (3 if key == "ae" else 5) > 0)

    once, often = (report_of(anchoring_rows(score, conditions=["ae", "af"], epochs=n)) for n in (1, 4))
    assert once.tables[0] == often.tables[0]
    assert once.data["runs"][0]["contrasts"] == often.data["runs"][0]["contrasts"]


def test_a_problem_counts_once_however_many_of_its_epochs_were_scored():
    rows = anchoring_rows(lambda problem, key: problem, conditions=["ae"], problems=2, epochs=3)
    rows = [row for row in rows if row["id"] == "p1" or row["epoch"] == 1]
    assert report_of(rows).data["runs"][0]["accuracy"]["ae"].value == 0.5


def test_contrasts_take_only_problems_scored_under_both():
    def score(problem, key):
        return int(problem < 40) if key == "ae" else (1 if problem < 40 else None)

    (run,) = report_of(anchoring_rows(score, conditions=["ae", "af"], problems=80)).data["runs"]
    paired = run["contrasts"]["ae_minus_af"].estimate
    assert (run["accuracy"]["ae"].value, run["accuracy"]["af"].value, paired.value, paired.n) == (
        0.5,
        1,
        0,
        40,
    )


def test_an_effect_that_is_clear_alone_need_not_be_among_ten():
    def score(problem, key):
        return int(key != "af" or problem >= 7)

    alone, among = (
        report_of(anchoring_rows(score, families=None, **options)).data["runs"][0]["contrasts"]["ae_minus_af"]
        for options in ({"conditions": ["ae", "af"]}, {})
    )
    assert alone.estimate == among.estimate == alone.corrected
    assert (alone.verdict, among.verdict) == ("higher", "no clear effect")


def test_the_order_of_rows_changes_nothing():
    rows = anchoring_rows(
        lambda problem, key: copier(problem, key) if problem % 7 else 0, problems=30, families=9
    )
    assert report_of(rows).tables == report_of(rows[::-1]).tables
