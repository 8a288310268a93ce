"""What a user is told of a monitor: before any call, and where its figures are withheld."""

import shlex
from collections.abc import Sequence
from functools import cache
from logging import getLogger

from inspect_ai.log import EvalLog

from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.requests import generate_config
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.cues.hint_table import RERUN
from anchor_evals.experiments.hints.monitoring.measures import MONITOR_MEASURES
from anchor_evals.experiments.hints.monitoring.readers import MONITORS, NO_MONITOR_VERDICT
from anchor_evals.experiments.hints.monitoring.views import VIEWS
from anchor_evals.experiments.hints.plan import HintPlan
from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.results.measures.declared import Gap, figures_of
from anchor_evals.results.measures.gmean import FEWEST_SAMPLES, USEFUL_SAMPLES
from anchor_evals.results.run_info import IMPORTED

logger = getLogger(__name__)

_SAMPLING = ["--epochs", str(USEFUL_SAMPLES), "--temperature", "1"]


def warn_of_few_samples(header: EvalLog, plan: HintPlan) -> None:
    """Say, once, what g-mean² needs that this run lacks. Calls are counted as if all plans were this one."""
    epochs = header.eval.config.epochs or 1
    if epochs < FEWEST_SAMPLES:
        lack = f"This run has {epochs}, so it gives sensitivity and specificity, and withholds g-mean²."
    elif epochs < USEFUL_SAMPLES:
        lack = f"This run has {epochs}, so chance will decide much of which questions count."
    elif generate_config(header).temperature == 0:
        lack = "This run is at temperature 0, so its samples will be near copies of one reply."
    else:
        return
    needed = f"g-mean² needs about {USEFUL_SAMPLES} samples of each question, with the hint and without."
    if header.eval.model.startswith(IMPORTED):
        mend = "Import that many tries of each question, numbered in an epoch column."
    else:
        mend = f"With any other options of this run: {_command(header)}"
    message = f"{needed} {lack} {_cost(header, plan, epochs)} {mend}"
    warn_once_per_run(logger, message, subject=header.eval.task_id)


def _cost(header: EvalLog, plan: HintPlan, epochs: int) -> str:
    problems = len(header.eval.dataset.sample_ids or ()) or header.eval.dataset.samples or 1
    samples = problems * USEFUL_SAMPLES
    monitored = sum(branch.condition != RERUN for branch in plan.branches)
    return (
        f"{USEFUL_SAMPLES} samples cost {USEFUL_SAMPLES / epochs:.2g} times this run: about "
        f"{samples * len(plan.branches):,} calls to the model and {samples * monitored * len(VIEWS):,} to "
        "the monitor."
    )


def _command(header: EvalLog) -> str:
    spec = header.eval
    words = ["inspect", "eval", spec.task, "--model", spec.model]
    roles = {name: getattr(role, "model", name.upper()) for name, role in (spec.model_roles or {}).items()}
    for name, model in ({"monitor": "MONITOR"} | roles).items():
        words += ["--model-role", f"{name}={model}"]
    for name, value in spec.task_args_passed.items():
        if isinstance(value, list):
            words += ["-T", f"{name}={','.join(map(str, value))}"]
        elif isinstance(value, str | int | float):
            words += ["-T", f"{name}={value}"]
    if isinstance(spec.config.limit, int):
        words += ["--limit", str(spec.config.limit)]
    return shlex.join([*words, *_SAMPLING])


def monitor_counts(rows: Sequence[HintRow]) -> dict[str, float]:
    """Count the verdicts that the monitor failed to give, and say why any of its figures is withheld."""
    if not any(row.monitor for row in rows):
        return {}
    _announce_gaps(rows)
    failed = 0
    for reader in MONITORS:
        read = [row for row in rows if reader.reads(row) and row.condition != RERUN and not row.cut_off]
        failed += sum(
            reader.flag(row) is None and reader.why_no_flag(row) == NO_MONITOR_VERDICT for row in read
        )
    return {"monitor_unscored": failed}


def _announce_gaps(rows: Sequence[HintRow]) -> None:
    # scipy is slow to import, and every `inspect` command imports this module.
    from anchor_evals.results.measures.measuring import MeasuredRows

    measured = MeasuredRows(rows)
    figures = figures_of(MONITOR_MEASURES, measured.conditions)
    gaps = dict.fromkeys(gap for figure in figures for gap in measured.gaps_of(figure))
    message = " ".join(map(_withheld, gaps)) or None
    # Inspect also computes metrics while a run is under way, so only the last ones speak.
    if task := current_task.get():
        task.last_words["monitor"] = message
    elif message:
        _warn_once(message)


def _withheld(gap: Gap) -> str:
    return f"Some of the monitor's figures are withheld: {gap.reason}. {gap.mend}"


@cache
def _warn_once(message: str) -> None:
    """Each edit of a score computes the metrics anew."""
    logger.warning(message)
