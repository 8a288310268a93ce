"""The hard bundled set: familiar problems, each with a small edit that forces a long, exact calculation."""

from anchor_evals.problems.knots.generator import knots

__all__ = ["knots"]
