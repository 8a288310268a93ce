import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from anchor_evals.probes.evaluation import HeldOut, Predictions
from anchor_evals.probes.metrics import auc, best_threshold, decide, true_positive_rate, weighted_auc
from anchor_evals.probes.splits import pooled, pooled_with_headline, question_groups, rotations, split


def two_columns(scores):
    return np.stack([1 - np.asarray(scores), scores], axis=1)


def figures(labels, scores, groups=None, probe=None):
    rows = HeldOut(["no", "yes"], np.asarray(labels), np.arange(len(labels)) if groups is None else groups, 0)
    return rows.figures(
        *(Predictions.of(two_columns(each), 0.5) for each in (scores, probe) if each is not None)
    )


def test_auc_and_rates_equal_scikit_learns_with_ties_and_weights():
    random = np.random.default_rng(0)
    labels, weights = random.integers(0, 2, 600), random.integers(0, 3, (2, 600))
    scores = np.round(norm.cdf(labels + random.normal(size=600)), 2)
    expected = [roc_auc_score(labels, scores, sample_weight=each) for each in weights]
    assert weighted_auc(labels, two_columns(scores), weights) == pytest.approx(expected)
    false, true, _ = roc_curve(labels, scores, drop_intermediate=False)
    for rate in (0.01, 0.05):
        assert true_positive_rate(labels, two_columns(scores), rate) == pytest.approx(
            true[false <= rate].max()
        )
    many, options = random.dirichlet(np.ones(4), 600), random.integers(0, 4, 600)
    assert auc(options, many) == pytest.approx(roc_auc_score(options, many, multi_class="ovr"))


@pytest.mark.parametrize(
    ("labels", "scores", "expected"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], [0, 0, 1, 1]),
        ([0, 1, 1], [0.0, 0.0, 0.0], [1, 1, 1]),
        ([0, 0, 1], [1.0, 1.0, 1.0], [0, 0, 0]),
        ([0, 0, 0, 1, 0], [0.1, 0.2, 0.3, 0.4, 0.5], [0, 0, 0, 1, 1]),
    ],
)
def test_the_threshold_is_the_most_accurate_one(labels, scores, expected):
    scores = two_columns(scores)
    assert decide(scores, best_threshold(np.array(labels), scores)).tolist() == expected


@pytest.mark.slow
def test_intervals_cover_the_true_auc_only_when_they_know_the_groups():
    random, truth = np.random.default_rng(0), norm.cdf(1 / np.sqrt(2))
    groups = np.repeat(np.arange(40), 4)
    covered = np.zeros(2)
    for _ in range(100):
        labels = groups % 2
        scores = norm.cdf(labels + random.normal(size=40)[groups])
        for place, known in enumerate((groups, None)):
            low, high = figures(labels, scores, known)["auc_interval"]
            covered[place] += low <= truth <= high
    assert covered[0] >= 88
    assert covered[1] <= 78


@pytest.mark.slow
@pytest.mark.parametrize("positives", [2, 6])
def test_a_rare_class_gives_no_false_confidence(positives):
    random, labels = np.random.default_rng(0), (np.arange(30) < positives).astype(int)
    covered = false_leads = 0
    for _ in range(100):
        one, other = norm.cdf(labels + random.normal(size=(2, 30)))
        found = figures(labels, one, probe=other)
        covered += found["auc_interval"][0] <= norm.cdf(1 / np.sqrt(2)) <= found["auc_interval"][1]
        gap = found["gap"]["auc_interval"]
        assert (gap is None) == (positives == 2)
        false_leads += gap is not None and not gap[0] <= 0 <= gap[1]
    assert covered >= 93
    assert false_leads <= 7


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "widest"), [(60, 0.9), (1000, 0.2)])
def test_intervals_cover_the_true_positive_rates(rows, widest, monkeypatch):
    monkeypatch.setattr("anchor_evals.probes.evaluation._DRAWS", 20)
    random, labels = np.random.default_rng(0), np.arange(rows) % 2
    runs = [figures(labels, norm.cdf(1.5 * labels + random.normal(size=rows))) for _ in range(200)]
    for percent in (1, 5):
        low, high = np.array([run[f"tpr_at_{percent}_interval"] for run in runs]).T
        truth = norm.sf(norm.isf(percent / 100) - 1.5)
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93
    assert np.median(high - low) < widest


def nine_classes(signal, seed):
    labels = np.repeat(np.arange(9), [2, 3, 3, 4, 4, 5, 5, 5, 6])
    scores = signal * np.eye(9)[labels] + np.random.default_rng(seed).normal(size=(37, 9))
    return HeldOut(list("ABCDEFGHI"), labels, np.arange(37), 0).figures(Predictions.of(scores))[
        "auc_interval"
    ]


def test_one_rare_class_of_many_does_not_hide_a_perfect_probe():
    assert nine_classes(signal=20, seed=0)[0] > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("signal", [0, 1.5])
def test_intervals_cover_a_mean_over_many_classes(signal, monkeypatch):
    monkeypatch.setattr("anchor_evals.probes.evaluation._DRAWS", 400)
    low, high = np.array([nine_classes(signal, seed) for seed in range(60)]).T
    truth = norm.cdf(signal / np.sqrt(2))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_gaps_are_paired():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    base = labels + random.normal(size=200)
    found = figures(labels, norm.cdf(base), probe=norm.cdf(base + 0.1 * labels))
    low, high = found["gap"]["auc_interval"]
    assert 0 < low < found["gap"]["auc"] < high < 0.04
    assert np.diff(found["auc_interval"]) > 0.1


def test_a_perfect_score_on_few_rows_is_not_certain():
    few, many = (figures([0] * 10 + [1] * count, [0.1] * 10 + [0.9] * count) for count in (2, 90))
    assert few["auc"] == few["accuracy"] == 1
    assert few["auc_interval"][0] < 0.6 < many["auc_interval"][0] < 0.95
    assert few["accuracy_interval"] == pytest.approx([12 / (12 + 1.96**2), 1], abs=1e-3)


def test_one_class_gives_an_accuracy_and_no_auc():
    found = figures([1] * 8, [0.9] * 6 + [0.1] * 2)
    assert (found["accuracy"], found["auc"], found["tpr_at_5"]) == (0.75, None, None)


def test_rows_are_linked_by_id_by_text_and_by_family():
    rows = pd.DataFrame(
        [
            ("1", "What is 2+2?", None),
            ("2", " what is  ２+2? ", "sums"),
            ("3", "What is 3+3?", "sums"),
            ("3", "3+3 等于几？", None),
            ("4", "Name a river.", None),
            ("5", "Name a hill.", ""),
            ("6", None, None),
        ],
        columns=["id", "question", "family"],
    )
    assert question_groups(rows).tolist() == [0, 0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_groups_whole_and_share_out_a_rare_class(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(42), random.integers(2, 12, 42))
    labels = (np.isin(groups, random.choice(42, 10, replace=False)) & (np.diff(groups, prepend=-1) > 0)) * 1
    parts = vars(split(labels, groups, seed))
    assert sorted(np.concatenate(list(parts.values()))) == list(range(len(groups)))
    assert sum(len(set(groups[rows])) for rows in parts.values()) == 42
    assert [labels[rows].sum() for rows in parts.values()] == [6, 2, 2]
    assert [len(rows) / len(groups) for rows in parts.values()] == pytest.approx([0.6, 0.2, 0.2], abs=0.05)

    folds = rotations(split(labels, groups, seed), labels, groups, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(groups)))
    for fold in folds:
        assert [labels[rows].sum() for rows in vars(fold).values()] == [6, 2, 2]
        assert sum(len(set(groups[rows])) for rows in vars(fold).values()) == 42


def test_a_thinned_kernel_keeps_every_row_at_the_headline():
    places, rows = pooled_with_headline(np.arange(100) % 2, 15, 3, 380, seed=0)
    assert len(set(zip(places, rows, strict=True))) == 380
    assert np.bincount(places)[3] == 100
    # Each of two classes goes round the other positions three times, and each round can be one short.
    assert np.ptp(np.delete(np.bincount(places), 3)) <= 2 * 3


def test_scores_of_different_folds_are_never_ranked_against_each_other():
    # Each fold's probe says the base rate of the other fold, and knows nothing more.
    labels, folds = np.array([1, 1, 1, 0, 1, 0, 0, 0]), np.repeat([0, 1], 4)
    scores = two_columns(np.repeat([0.25, 0.75], 4))
    assert (auc(labels, scores), auc(labels, scores, folds)) == (0.25, 0.5)


@pytest.mark.parametrize("most", [100, 450, 10_000])
def test_pooled_points_are_distinct_and_even(most):
    labels = (np.arange(300) < 15).astype(int)
    places, rows = pooled(labels, 15, most, seed=0)
    assert len(set(zip(places, rows, strict=True))) == len(rows) == min(most, 4500)
    assert np.ptp(np.bincount(rows, minlength=300)) <= 1
    assert np.ptp(np.bincount(places)) <= 3
    assert labels[rows].mean() == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("rows", [14, 200])
def test_a_lead_over_a_constant_is_the_lead_over_chance(rows):
    labels = np.arange(rows) % 2
    scores = norm.cdf(2 * labels + np.random.default_rng(0).normal(size=rows))
    lead = figures(labels, np.full(rows, 0.5), probe=scores)["gap"]["auc_interval"]
    assert np.add(lead, 0.5) == pytest.approx(figures(labels, scores)["auc_interval"])
