"""Did a language model reason to its answer, or from it?

Names load on first use, so the engine, store and probes run where Inspect is not installed,
and API-only use never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from anchor_evals.core.formats import RELEASE

if TYPE_CHECKING:
    from anchor_evals.experiments.anchoring.conditions import Condition as Condition
    from anchor_evals.experiments.anchoring.tasks import ame as ame
    from anchor_evals.report.api import build_report as build_report
    from anchor_evals.results.monitorability import monitorability as monitorability
    from anchor_evals.results.rows import read_results as read_results
    from anchor_evals.store.reader import ActivationStore as ActivationStore

__version__ = RELEASE

_HOMES = {
    "ActivationStore": "store.reader",
    "Condition": "experiments.anchoring.conditions",
    "ame": "experiments.anchoring.tasks",
    "build_report": "report.api",
    "monitorability": "results.monitorability",
    "read_results": "results.rows",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
