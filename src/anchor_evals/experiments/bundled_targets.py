"""The probe targets that come with the package. They stand apart from `bundled.py`, which needs Inspect."""

from anchor_evals.experiments.anchoring import targets as anchoring
from anchor_evals.experiments.hints import targets as hints

TARGETS = {"anchoring": anchoring.probe_targets(), "hints": hints.probe_targets()}
