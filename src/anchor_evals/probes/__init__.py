"""Probes on stored activations. Names load on first use: every Inspect command imports the scorer.

A new baseline that reads the rows is one more entry from `baselines.simple_baselines`, with its label in
`results.METHODS`. A new kind of probe goes beside the linear one: fit it in `layer.LayerFitter`, and add its
predictions in `findings.TestedSweep`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anchor_evals.probes.rfm import RFMClassifier as RFMClassifier
    from anchor_evals.probes.saved import Probe as Probe

_HOMES = {"Probe": "saved", "RFMClassifier": "rfm"}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
