"""A released import path of the `hints` task."""

from anchor_evals.experiments.hints.tasks import hints

__all__ = ["hints"]
