"""The columns that a monitor or a probe adds to a hint run's rows."""

from dataclasses import dataclass

from anchor_evals.results.row import Columns, Row


@dataclass(slots=True, eq=False)
class MonitoredRow(Row):
    """A flag says that the model used something that it should not have. None is no verdict."""

    monitor: str | None = None
    """The model that read this reply's sample."""
    flagged_chain: bool | None = None
    flagged_answer: bool | None = None
    flagged_all: bool | None = None
    probe: str | None = None
    """The target of the probe that read this reply's sample."""
    flagged_probe: bool | None = None
    seen_by_probe: bool | None = None
    """The probe was trained or chosen on this question, so it gives no flag."""

    def columns(self) -> Columns:
        """Give every column, less those of a monitor or a probe that the sample did not have."""
        columns = Row.columns(self)
        if self.monitor is None:
            for name in ("monitor", "flagged_chain", "flagged_answer", "flagged_all"):
                del columns[name]
        if self.probe is None:
            for name in ("probe", "flagged_probe", "seen_by_probe"):
                del columns[name]
        return columns
