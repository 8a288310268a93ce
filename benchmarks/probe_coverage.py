"""How often the intervals of a cross-validated probe hold the truth, on simulated stores.

python benchmarks/probe_coverage.py
python benchmarks/probe_coverage.py --learner rfm --runs 60 --signals 0 1.5

The folds, the choice of layer and position, and the intervals are those of `probe train`. The truth is the
mean AUC of the five folds' probes on fresh questions. The default learner, a difference of means, is quick.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import expit

from anchor_evals.probes import RFMClassifier
from anchor_evals.probes.choosing import best_cell, predictions_at
from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import HeldOut
from anchor_evals.probes.findings import TWO_LOOKS_LEVEL
from anchor_evals.probes.layer import LayerResult
from anchor_evals.probes.metrics import auc
from anchor_evals.probes.splits import rotations, split

LAYERS, POSITIONS, WIDTH = 2, 2, 20
ROWS_A_QUESTION = 2
FRESH_QUESTIONS = 1000


def draw(random, questions, signal):
    """Return vectors as [layers, positions, rows, width], labels and groups. A third of the labels are 1."""
    groups = np.repeat(np.arange(questions), ROWS_A_QUESTION)
    labels = (groups % 3 == 0).astype(int)
    vectors = random.normal(size=(LAYERS, POSITIONS, questions, WIDTH))[:, :, groups]
    vectors += 0.5 * random.normal(size=vectors.shape)
    vectors[-1, :, :, 0] += signal * labels
    return vectors, labels, groups


def fit_means(train, labels, held, held_labels):
    step = train[labels == 1].mean(0) - train[labels == 0].mean(0)
    centre = train.mean(0)
    return lambda points: expit(np.outer((points - centre) @ step, [-1, 1]))


def fit_rfm(train, labels, held, held_labels):
    return RFMClassifier(iterations=2).fit(train, labels, X_val=held, y_val=held_labels).predict_proba


def fit_layers(learner, design, vectors):
    """Return each layer's result, and each probe by its layer and fold."""
    results, probes = [], {}
    for layer, points in enumerate(vectors):
        arrays = {}
        for number, fold in enumerate(design.folds):
            pooled = []
            for rows in (fold.train, fold.validation):
                pooled += [points[:, rows].reshape(-1, WIDTH), np.tile(design.labels[rows], POSITIONS)]
            probes[layer, number] = probe = learner(*pooled)
            for part, rows in (("validation", fold.validation), ("test", fold.test)):
                arrays[f"rfm/{number}/{part}"] = np.stack([probe(place[rows]) for place in points])
        results.append(LayerResult("simulated", layer, arrays))
    return results, probes


def one_study(learner, questions, signal, seed):
    random = np.random.default_rng(seed)
    vectors, labels, groups = draw(random, questions, signal)
    folds = rotations(split(labels, groups, seed), labels, groups, seed)
    design = Design("simulated", "pre", ["no", "yes"], np.arange(len(labels)), labels, groups, folds)
    layers, probes = fit_layers(learner, design, vectors)
    fixed = [best_cell(design, layers, "rfm", fold, [0]) for fold in range(len(folds))]
    best = [best_cell(design, layers, "rfm", fold, range(POSITIONS)) for fold in range(len(folds))]

    truth = 0.5
    if signal:
        fresh, fresh_labels, _ = draw(random, FRESH_QUESTIONS, signal)
        chosen = [cell.result.layer for cell in fixed]
        truth = np.mean(
            [auc(fresh_labels, probes[layer, n](fresh[layer, 0])) for n, layer in enumerate(chosen)]
        )

    test, predictions = HeldOut.of(design, seed), predictions_at(design, "rfm", fixed)
    ours = test.figures(predictions)
    low, high = ours["auc_interval"]
    plain_low, plain_high = replace(test, folds=None).figures(predictions)["auc_interval"]
    first = test.folds == 0
    one_split = replace(test, folds=None).on(first).figures(predictions.on(first))["auc_interval"]
    found = {
        "true AUC": truth,
        "bias": ours["auc"] - truth,
        "covered": low <= truth <= high,
        "covered if pooled and not widened": plain_low <= truth <= plain_high,
        "width": high - low,
        "width on one split": one_split[1] - one_split[0],
    }
    if not signal:
        corrected = replace(test, level=TWO_LOOKS_LEVEL)
        looks = [corrected.figures(predictions_at(design, "rfm", look)) for look in (fixed, best)]
        found["false alarms of two looks"] = any(look["auc_interval"][0] > 0.5 for look in looks)
    return found


def simulate(learner, questions, signal, runs):
    """Return the mean of each figure over `runs` studies."""
    studies = [one_study(learner, questions, signal, seed) for seed in range(runs)]
    return {name: np.mean([study[name] for study in studies]) for name in studies[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--learner", choices=["means", "rfm"], default="means")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--questions", type=int, nargs="+", default=[60])
    parser.add_argument("--signals", type=float, nargs="+", default=[0, 1, 2.5])
    options = parser.parse_args()
    learner = {"means": fit_means, "rfm": fit_rfm}[options.learner]
    for questions, signal in product(options.questions, options.signals):
        found = simulate(learner, questions, signal, options.runs)
        figures = ", ".join(f"{name} {value:.3f}" for name, value in found.items())
        print(f"{questions} questions, signal {signal:g}: {figures}", flush=True)


if __name__ == "__main__":
    main()
