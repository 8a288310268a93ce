"""A released import path. The experiment lives in `anchor_evals.experiments.hints`."""
