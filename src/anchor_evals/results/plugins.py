"""Experiments from outside this package. With none installed, finding that out imports nothing of Inspect."""

from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchor_evals.results.experiment import Experiment

ENTRY_POINTS = "anchor_evals.experiments"

_registered: dict[str, "Experiment"] = {}


class Part:
    """What a higher floor needs to know of an experiment: its `Findings`, `Layout` or a `ProbeTarget`."""


def register_experiment(experiment: "Experiment") -> "Experiment":
    """Make an experiment known to this process. An installed package uses an entry point instead."""
    _registered[experiment.name] = experiment
    return experiment


def registered_experiments() -> dict[str, "Experiment"]:
    """Give those that this process has made known, by name."""
    return dict(_registered)


@cache
def installed_experiments() -> dict[str, "Experiment"]:
    """Give those that installed packages offer, by name."""
    offered = [entry.load() for entry in entry_points(group=ENTRY_POINTS)]
    return {experiment.name: experiment for experiment in offered}
