import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from anchor_evals.core.errors import InputError
from anchor_evals.probes import RFMClassifier, rfm
from anchor_evals.probes.devices import Torch


def quadrants(count, width, classes=2, dtype=np.float64):
    """Labels that depend on the first two dimensions alone. With two classes, no line separates them."""
    points = np.random.default_rng(0).standard_normal((count, width)).astype(dtype)
    first, second = points[:, 0] > 0, points[:, 1] > 0
    return points, (first ^ second).astype(int) if classes == 2 else 2 * first + second


def held_out_auc(points, labels, **settings):
    model = RFMClassifier(**settings).fit(points[:-300], labels[:-300])
    return roc_auc_score(labels[-300:], model.predict_proba(points[-300:])[:, 1])


@parametrize_with_checks([RFMClassifier()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_works_in_a_pipeline_and_a_grid_search():
    points, labels = quadrants(500, 12)
    pipeline = make_pipeline(StandardScaler(), RFMClassifier())
    found = GridSearchCV(pipeline, {"rfmclassifier__iterations": [0, 5]}, cv=3, scoring="roc_auc")
    found.fit(points, np.array(["resist", "switch"])[labels])
    assert found.best_params_ == {"rfmclassifier__iterations": 5}
    assert found.best_score_ > 0.95


@pytest.mark.parametrize("unit", ["median", "absolute"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("count", "width"), [(120, 15), (60, 150)])
def test_agrees_with_xrfm(count, width, classes, unit):
    torch, xrfm = pytest.importorskip("torch"), pytest.importorskip("xrfm")
    points, labels = quadrants(count + 40, width, classes)
    train, fresh = points[:count], points[count:]
    one_hot = np.eye(classes)[labels[:count]]
    prior = one_hot.mean(axis=0)
    data = torch.tensor(train), torch.tensor(one_hot - prior)
    mode = "adaptive" if unit == "median" else "constant"
    oracle = xrfm.RFM("l2_high_dim", bandwidth=10.0, bandwidth_mode=mode, device="cpu", verbose=False)
    oracle.fit(data, data, iters=4, reg=1e-2, return_best_params=False, early_stop_rfm=False)
    expected = oracle.predict(fresh) + prior

    ours = RFMClassifier(10.0, 1e-2, 4, bandwidth_unit=unit, standardize=False, validation_fraction=0)
    found = ours.fit(train, labels[:count]).decision_function(fresh)
    assert np.abs(found - (expected[:, 1] - expected[:, 0] if classes == 2 else expected)).max() < 1e-5


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
def test_defaults_suit_raw_activations(scale):
    points, labels = quadrants(1100, 20, dtype=np.float32)
    points[:, 5:8] = points[:, 5:8] * 3000 + 20000
    points[:, 8] = 0.1
    points[100:300], labels[100:300] = points[:200].copy(), labels[:200].copy()
    assert held_out_auc(points * np.float32(scale), labels) > 0.95


def test_huge_dimensions_do_drown_the_signal_without_standardising():
    points, labels = quadrants(1100, 20)
    points[:, 5:8] *= 3000
    assert held_out_auc(points, labels, standardize=False) < 0.7


@pytest.mark.parametrize("width", [3, 100])
def test_identical_rows_give_one_finite_probability(width):
    model = RFMClassifier().fit(np.ones((40, width), np.float32), np.arange(40) % 2)
    assert model.predict_proba(np.ones((2, width))) == pytest.approx(0.5, abs=0.01)
    assert model.top_directions().shape == (0, width)


def test_keeps_the_iteration_that_is_best_on_validation_data():
    points, labels = quadrants(500, 25)
    train, held = (points[:300], labels[:300]), (points[300:], labels[300:])
    each = [
        roc_auc_score(
            held[1],
            RFMClassifier(iterations=n, validation_fraction=0).fit(*train).predict_proba(held[0])[:, 1],
        )
        for n in range(9)
    ]
    model = RFMClassifier(iterations=8, patience=None).fit(*train, X_val=held[0], y_val=held[1])
    assert 0 < model.iteration_ == np.argmax(each) < 8
    assert model.validation_auc_ == pytest.approx(max(each))


def test_a_grid_equals_the_best_of_its_single_fits():
    points, labels = quadrants(300, 12)
    grid = RFMClassifier((1, 10), (1e-3, 1.0), 3, patience=None).fit(points, labels)
    singles = [
        RFMClassifier(b, r, 3, patience=None).fit(points, labels) for b in (1, 10) for r in (1e-3, 1.0)
    ]
    best = max(singles, key=lambda model: model.validation_auc_)
    assert (grid.bandwidth_, grid.ridge_, grid.iteration_) == (best.bandwidth_, best.ridge_, best.iteration_)
    np.testing.assert_array_equal(grid.predict_proba(points), best.predict_proba(points))


def test_with_fewer_rows_than_dimensions_no_square_of_the_width_is_formed():
    points, labels = quadrants(60, 4000, classes=4)
    tracemalloc.start()
    try:
        RFMClassifier(iterations=3, validation_fraction=0).fit(points, labels).top_directions(2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000**2 * 8 / 5


def test_top_directions_span_the_planted_plane():
    points, labels = quadrants(800, 20)
    directions = RFMClassifier().fit(points, labels).top_directions(2)
    assert np.linalg.norm(directions[:, :2], axis=1) == pytest.approx(1, abs=0.02)
    assert abs(np.linalg.det(directions[:, :2])) > 0.95


def test_top_directions_are_in_the_inputs_coordinates():
    points, _ = quadrants(600, 5)
    labels = points[:, 0] + points[:, 1] > 0
    points[:, 1] *= 10
    (direction,) = RFMClassifier().fit(points, labels).top_directions()
    assert direction[0] / direction[1] == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("unit", ["median", "absolute"])
@pytest.mark.parametrize(("width", "classes"), [(10, 2), (10, 4), (200, 2), (200, 4)])
def test_torch_gives_what_numpy_gives(width, classes, unit, device, monkeypatch):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    points, labels = quadrants(150, width, classes)
    model = RFMClassifier(iterations=3, bandwidth_unit=unit, validation_fraction=0)
    expected = model.fit(points[:100], labels[:100]).predict_proba(points[100:])
    monkeypatch.setattr(rfm, "get_device", lambda _: Torch(device))
    found = model.fit(points[:100], labels[:100]).predict_proba(points[100:])
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{"bandwidth": 0}, {"ridge": [1e-3, -1]}, {"iterations": 1.5}, {"device": "tpu"}, {"patience": 0}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        RFMClassifier(**settings).fit(*quadrants(40, 3))
