"""A run that was topped up with `replies=` gives way to the run that took its replies."""

from collections.abc import Sequence

from anchor_evals.results.attempts import rank
from anchor_evals.results.reading import SAMPLE, LogScores


def replaced_runs(logs: Sequence[LogScores]) -> dict[str, str]:
    """By task id, a notice for each run of which a later one holds every row."""
    replaced = {}
    for task_id in dict.fromkeys(log.facts["task_id"] for log in logs):
        attempts = [log for log in logs if log.facts["task_id"] == task_id]
        # The one that would be reported, which may be a copy that another judge graded.
        old = max(attempts, key=rank)
        later = [
            new for new in logs if all(_tops_up(new, attempt) for attempt in attempts) and _alike(new, old)
        ]
        held = set().union(*map(_rows, later))
        if later and all(_rows(attempt) <= held for attempt in attempts):
            replaced[task_id] = _notice(later[-1], old)
    return replaced


def servers_of(log: LogScores) -> set[str]:
    """Name the servers that gave a log's replies."""
    return {server for named in _values(log, "server") for server in named.split(" and ")}


def vouched_servers(logs: Sequence[LogScores]) -> dict[str, set[str]]:
    """By task id, the servers of a top-up whose user said that they serve that task's very model."""
    vouched = {}
    for new in sorted(logs, key=lambda log: str(log.facts["created"])):
        for old in logs:
            if new.facts["same_model"] and _tops_up(new, old) and new.facts["model"] == old.facts["model"]:
                vouched[old.facts["task_id"]] = servers_of(new)
    return vouched


def _notice(new: LogScores, old: LogScores) -> str:
    return f"{old.facts['model']}: {new.facts['log']} tops up {old.facts['log']}, and stands for both."


def _tops_up(new: LogScores, old: LogScores) -> bool:
    """With `replies=FOLDER`, a retry names its own first attempt, and even runs that topped that up."""
    named = set((new.facts["tops_up"] or "").split()) - {new.facts["task_id"]}
    return old.facts["task_id"] in named and new.facts["created"] >= old.facts["created"]


def _alike(new: LogScores, old: LogScores) -> bool:
    """But for the token limit and added problems. With another editor, say, both runs are of interest."""
    same_problems = new.facts["dataset_hash"] == old.facts["dataset_hash"] or new.frame["reused_calls"].any()
    facets = ("run_steering", *old.experiment.facets)
    return bool(
        new.facts["log_status"] == "success"
        and _setup(new) == _setup(old)
        and _values(new, "grader") - {"rules"} == _values(old, "grader") - {"rules"}
        and all(_values(old, name) <= _values(new, name) for name in facets)
        and (new.facts["same_model"] or servers_of(old) <= servers_of(new))
        and same_problems
    )


def _setup(log: LogScores) -> tuple[object, ...]:
    facts = log.facts
    run = (facts["model"], facts["experiment"], facts["task_version"], facts["options"], facts["seed"])
    prompts = (facts["language"], facts["prompts_hash"], log.system_messages)
    return run, prompts, facts["model_settings"], facts["_sampling_but_the_limit"]


def _values(log: LogScores, label: str) -> set[str]:
    return set(log.frame[label].dropna())


def _rows(log: LogScores) -> set[tuple[object, ...]]:
    return set(log.frame[[*SAMPLE, "branch"]].itertuples(index=False, name=None))
