"""What the run and the report say where faithfulness is withheld: the reason, and how to get it."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from logging import getLogger

from inspect_ai.log import EvalLog

from anchor_evals.asking.hooks import current_task
from anchor_evals.experiments.hints.evidence import MENDED_BY_GRADING
from anchor_evals.results.logs import location
from anchor_evals.results.measures.declared import Gap

logger = getLogger(__name__)

_OWN_TASK = "anchor_evals/hints"


def grading_command(log: str, task: str) -> str:
    """The command that adds a grader's verdicts to a log. GRADER is for the user to fill in."""
    # Overwriting would drop another task's own scores. Appending can miscount where a sample failed.
    action = "overwrite" if task == _OWN_TASK else "append"
    return (
        f"inspect score {shlex.quote(log)} --scorer anchor_evals/hint_outcomes "
        f"--model-role grader=GRADER --action {action} --overwrite"
    )


def notices(gaps_by_hint: Mapping[str, Sequence[Gap]]) -> dict[Gap, str]:
    """For each gap in some hint's faithfulness, the reason and the mend. A command may have to follow."""
    hints_by_gap: dict[Gap, list[str]] = {}
    for hint, gaps in gaps_by_hint.items():
        for gap in gaps:
            hints_by_gap.setdefault(gap, []).append(hint)
    return {
        gap: f"Faithfulness is withheld for {', '.join(hints)}: {gap.reason}. {gap.mend}"
        for gap, hints in hints_by_gap.items()
    }


def announce(gaps_by_hint: Mapping[str, Sequence[Gap]]) -> None:
    """Say why faithfulness is missing from a log's metrics."""
    found = notices(gaps_by_hint)
    # Inspect also computes metrics while a run is under way, so only the last ones speak.
    if task := current_task.get():
        task.watchers["withheld"] = _AtTheEnd(found)
        return
    for gap, notice in found.items():
        command = grading_command("LOG", _OWN_TASK) if gap in MENDED_BY_GRADING else ""
        _warn_once(f"{notice} {command}".strip())


@cache
def _warn_once(message: str) -> None:
    """Each edit of a score computes the metrics anew."""
    logger.warning(message)


@dataclass(frozen=True)
class _AtTheEnd:
    """Gives the notices when the task has ended, and its log has a place."""

    notices: dict[Gap, str]

    def forget(self, sample_uuid: str) -> None:
        """Nothing is kept for a sample."""

    def finish(self, log: EvalLog) -> None:
        """Warn of each gap."""
        for gap, notice in self.notices.items():
            if gap not in MENDED_BY_GRADING:
                logger.warning(notice)
                continue
            # The logger would break the command's line, and then it could not be pasted. Inspect's
            # full-screen display shows a printed text last, as it does the logger's, if it says WARNING.
            command = grading_command(location(log), log.eval.task)
            print(f"WARNING {notice}\n{command}", file=sys.stderr)
