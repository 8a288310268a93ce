"""Which monitor and probe read a sample, and the probe's flags. The monitor's flags are verdicts."""

from collections.abc import Mapping
from typing import Any

from anchor_evals.experiments.hints.monitoring.row import MonitoredRow
from anchor_evals.experiments.hints.monitoring.views import ANSWER
from anchor_evals.results.samples import AskedSample

_FLAGGING_TARGETS = ("switch", "reliance")
"""The probe targets that have the class `switch`, which is a flag."""


def fill_monitor_columns(sample: AskedSample, rows: Mapping[str, MonitoredRow]) -> None:
    """Name the monitor in each row, and add the flags of the last probe that was appended to the log."""
    judgement = ANSWER.judgement.name
    assessment, probed = sample.verdicts.deciding(judgement), _probe_metadata(sample)
    for branch, row in rows.items():
        if assessment:
            row.monitor = assessment.judge_of(judgement)
        if probed:
            row.probe, row.seen_by_probe = probed["target"], probed["seen_in_training"]
            reading = (probed["branches"] | probed.get("controls", {})).get(branch)
            if reading and not row.seen_by_probe:
                row.flagged_probe = reading["predicted"] == "switch"


def _probe_metadata(sample: AskedSample) -> dict[str, Any] | None:
    for score in reversed(list(sample.scores.values())):
        metadata = score.metadata or {}
        if "seen_in_training" in metadata and metadata.get("target") in _FLAGGING_TARGETS:
            return metadata
    return None
