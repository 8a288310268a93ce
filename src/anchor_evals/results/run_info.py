"""What every log of ours records about its run, since a task file's log lacks default arguments."""

from typing import Any, Literal

from inspect_ai.log import EvalLog
from pydantic import BaseModel

from anchor_evals import __version__
from anchor_evals.core.errors import InputError

LOG_FORMAT = 1
_KEY = "anchor_evals"


class RunInfo(BaseModel):
    format: int = LOG_FORMAT
    package_version: str = __version__
    experiment: Literal["anchoring", "hints"]
    conditions: list[str]
    """The branches of each sample, in order: one exported row each."""
    dataset: str
    dataset_version: str | None = None
    dataset_hash: str
    language: str
    prompts_hash: str
    """Of the experiment's templates. It does not depend on which conditions ran."""
    seed: int
    settings: dict[str, Any] = {}
    """The task's other arguments, defaults included."""

    def as_metadata(self) -> dict[str, Any]:
        return {_KEY: self.model_dump()}


def run_info(log: EvalLog) -> RunInfo | None:
    """None for a log that none of our tasks wrote."""
    recorded = (log.eval.metadata or {}).get(_KEY)
    if recorded is None:
        return None
    if recorded["format"] > LOG_FORMAT:
        raise InputError(
            f"{log.location} has log format {recorded['format']}, and this version reads up to {LOG_FORMAT}. "
            "Upgrade anchor-evals."
        )
    return RunInfo.model_validate(recorded)
