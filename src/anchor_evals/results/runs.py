"""Which logs make one line of a table. Only logs that were made alike do, and no reply counts twice."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from anchor_evals.results.attempts import choice_notice, choose_samples
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.identity import shortened
from anchor_evals.results.reading import SAMPLE as SAMPLE
from anchor_evals.results.reading import LogScores, joined, typed_rows
from anchor_evals.results.top_ups import replaced_runs, servers_of, vouched_servers
from anchor_evals.text.controls import escape_controls

SETUP = ("dataset", "language", "prompts", "system message", "task version", "grader", "monitor")
"""Runs that differ in one of these facets measure different things, and are never averaged together."""
# A message that holds this share of the keys does not hold them by chance, as "in 3 steps" holds a 3.
_MANY_KEYS = 0.1


@dataclass(eq=False)
class Run:
    """One model under one setup."""

    model: str
    experiment: Experiment
    facets: dict[str, str | None]
    """How it was made, by name. None where no reply depended on it."""
    frame: pd.DataFrame
    logs: list[str]
    created: str
    unfinished: list[str]
    """The status of each task that did not end in success."""
    name: str = ""
    """A short form of the model's name, or the user's name for it."""
    is_named: bool = False
    """By the user."""
    marks: dict[str, str] = field(default_factory=dict)
    """By facet, the words that tell it from other runs of its model."""
    note: str = ""
    """How else it differs from the runs beside it."""
    max_tokens: int | None = None
    faulty_rows: int = 0
    """How many rows of its tables an import left out, whichever model they were of."""
    imported_problems: dict[str, int] = field(default_factory=dict, repr=False)
    """In one imported log, a hash of each problem's question and key, by id."""
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @property
    def label(self) -> str:
        """What tables and figures call it. Two flaws are too grave to leave to a note."""
        words = list(self.marks.values())
        if self.is_given_away:
            words.append("key in system message")
        if self.unfinished:
            words.append("partial")
        return escape_controls(f"{self.name} ({'; '.join(words)})" if words else self.name)

    @cached_property
    def conditions(self) -> list[str]:
        return list(self.frame["condition"].unique())

    @cached_property
    def asked(self) -> set[str]:
        """The conditions that were not skipped for every problem."""
        return set(self.frame["condition"][self.frame["skipped"].isna()].unique())

    def rows(self) -> list[Any]:
        """Give its replies as its experiment's records, with numbered families and no long text."""
        families = self.frame["id"].astype("str").map(self.families).astype("str")
        return typed_rows(self.frame.assign(family=families), self.experiment.row)

    @property
    def forced(self) -> "pd.Series[bool]":
        """By row of `frame`: the reply is scored on an answer that a follow-up asked for."""
        return (self.frame["forced"] == 1) & self.frame["correct"].notna()

    def without_forced(self) -> "Run":
        """Give the run with its forced answers unscored."""
        frame, forced = self.frame, self.forced
        unscored = frame["unscored"].astype("str").mask(forced, "forced").astype("category")
        return replace(self, frame=frame.assign(correct=frame["correct"].mask(forced), unscored=unscored))

    @property
    def scored(self) -> "pd.Series[bool]":
        """By row of `frame`. Where a question has no key, it is enough that an answer was read."""
        frame = self.frame
        is_answered = frame["unscored"].isna() & frame["skipped"].isna()
        return frame["correct"].notna() | (is_answered & (frame["no_key"] == 1))

    @cached_property
    def problems_given_away(self) -> int:
        """How many problems have their key in the system message."""
        return self.frame["id"][self.frame["key_in_system_message"] == 1].nunique()

    @property
    def is_given_away(self) -> bool:
        """Whether the system message holds more keys than chance would put there."""
        return self.problems_given_away >= _MANY_KEYS * len(self.families)

    @cached_property
    def families(self) -> "pd.Series[int]":
        """A number for each problem's family, by problem. One without a family forms one with its copies."""
        problems = self.frame.drop_duplicates("id")
        ids, named = problems["id"].astype("str"), problems["family"].astype("str")
        originals = problems.get("copy_of", ids).astype("str")
        keys = ("family " + named).fillna("problem " + originals)
        return pd.Series(pd.factorize(keys, sort=True)[0], index=pd.Index(ids))

    def in_sample_with(self, marked: "pd.Series[bool]") -> "pd.Series[bool]":
        """By row of `frame`: whether some row of its problem and epoch is marked."""
        return marked.groupby([self.frame[key] for key in SAMPLE], observed=True).transform("any")

    def by_condition(self, column: str) -> pd.DataFrame:
        """A numeric column with a row for each problem and epoch, and a column for each condition."""
        if column not in self._tables:
            # A mean, because a hint can be asked once for each letter.
            values = self.frame[[*SAMPLE, "condition", column]].astype({column: float})
            self._tables[column] = (
                values.groupby([*SAMPLE, "condition"], observed=True)[column].mean().unstack()
            )
        return self._tables[column]

    def column(self, column: str, condition: str) -> "pd.Series[float]":
        """By problem and epoch; all NaN where the condition was not run."""
        table = self.by_condition(column)
        return table[condition] if condition in self.conditions else pd.Series(float("nan"), table.index)


def assemble(logs: list[LogScores]) -> tuple[list[Run], list[str]]:
    """The runs, and what a reader must know about how they were put together."""
    replaced, vouched = replaced_runs(logs), vouched_servers(logs)
    logs, notices = [log for log in logs if log.facts["task_id"] not in replaced], list(replaced.values())
    by_task: dict[str, list[LogScores]] = defaultdict(list)
    for log in logs:
        by_task[log.facts["task_id"]].append(log)
    tasks = [_one_task(attempts, vouched.get(task_id), notices) for task_id, attempts in by_task.items()]
    groups: list[list[Run]] = []
    for task in sorted(tasks, key=lambda task: (task.model, task.created, task.logs)):
        home = next((group for group in groups if all(_fits(task, other) for other in group)), None)
        if home is None:
            groups.append([task])
        else:
            home.append(task)
    return [_merged(group) for group in groups], notices


def by_experiment(runs: list[Run]) -> list[list[Run]]:
    """The runs of each experiment."""
    names = sorted({run.experiment.name for run in runs})
    return [[run for run in runs if run.experiment.name == name] for name in names]


def differing(runs: list[Run]) -> list[str]:
    """The facets in which runs of one experiment differ. Other models have other servers as a rule."""
    names = [name for name in runs[0].facets if len({run.facets[name] for run in runs} - {None}) > 1]
    is_one_model = len({run.model for run in runs}) == 1
    return [name for name in names if name != "server" or is_one_model]


def _one_task(attempts: list[LogScores], vouched: set[str] | None, notices: list[str]) -> Run:
    chosen = choose_samples(attempts)
    if len(chosen) > 1:
        notices.append(choice_notice(chosen))
    facts, frame = chosen[0][0].facts, joined([kept for _, kept in chosen if len(kept)])
    experiment, paths = attempts[0].experiment, [log.facts["log"] for log, _ in chosen]
    steerings = sorted(frame["run_steering"].dropna().unique())
    if len(steerings) > 1:
        notices.append(
            f"{facts['model']}: the probe of -M steer changed between attempts at {facts['log']}, so its "
            f"figures mix {len(steerings)} steerings. Run the task again."
        )
    servers = sorted(vouched or set().union(*map(servers_of, attempts)))
    if len(servers) > 1:
        notices.append(
            f"{facts['model']}: the server changed between attempts at {facts['log']}, so its figures mix "
            f"the replies of {' and '.join(servers)}. Unless those serve the very same model, "
            "run the task again."
        )
    facets = {
        "dataset": f"{facts['dataset']} {facts['dataset_hash']}",
        "language": facts["language"],
        "prompts": facts["prompts_hash"],
        "system message": _system_message({text for log in attempts for text in log.system_messages}),
        "task version": str(facts["task_version"]),
        "grader": _grader(frame),
        **{name.replace("_", " "): _commonest(frame[name]) for name in experiment.facets},
        "sampling": facts["sampling"],
        "temperature sent": " and ".join(sorted(frame["temperature_sent"].dropna().unique())) or None,
        "model settings": facts["model_settings"] or "none",
        "server": " and ".join(servers) or None,
        "steering": " and ".join(steerings) or None,
        "options": facts["options"],
        "seed": str(facts["seed"]),
    }
    unfinished = [] if facts["log_status"] == "success" else [facts["log_status"]]
    run = Run(facts["model"], experiment, facets, frame, paths, str(facts["created"]), unfinished)
    run.imported_problems, run.max_tokens = chosen[0][0].imported_problems, facts["max_tokens"]
    run.faulty_rows = facts["_faulty_rows"] or 0
    return run


def _system_message(texts: set[str]) -> str | None:
    if len(texts) > 1:
        return f"{len(texts)} different ones: {shortened(' | '.join(sorted(texts)), 200)}"
    return next((f'"{shortened(text, 1000)}"' if text else "none" for text in texts), None)


def _grader(frame: pd.DataFrame) -> str | None:
    graders = set(frame["grader"].dropna().unique())
    return " and ".join(sorted(graders - {"rules"} or graders)) or None


def _commonest(labels: "pd.Series[str]") -> str | None:
    return next(iter(labels.mode()), None)


def _fits(task: Run, other: Run) -> bool:
    """Made alike, and no problem was asked under the same condition in both."""
    alike = (task.model, task.experiment) == (other.model, other.experiment)
    if not alike:
        return False
    differences = set(differing([task, other]))
    if _are_parts_of_one_import(task, other):
        differences -= {"dataset", "prompts"}
    if differences:
        return False
    shared_conditions = set(task.conditions) & set(other.conditions)
    return not shared_conditions or task.families.index.intersection(other.families.index).empty


def _are_parts_of_one_import(task: Run, other: Run) -> bool:
    """Each file has its own name and prompts, so only their problems can show that they belong together."""
    ours, theirs = task.imported_problems, other.imported_problems
    shared = ours.keys() & theirs.keys()
    return bool(shared) and all(ours[problem] == theirs[problem] for problem in shared)


def _merged(tasks: list[Run]) -> Run:
    first = tasks[0]
    return Run(
        model=first.model,
        experiment=first.experiment,
        facets={
            name: next(filter(None, (task.facets[name] for task in tasks)), None) for name in first.facets
        },
        frame=joined([task.frame for task in tasks]),
        logs=[path for task in tasks for path in task.logs],
        created=first.created,
        max_tokens=first.max_tokens,
        faulty_rows=sum(task.faulty_rows for task in tasks),
        unfinished=[status for task in tasks for status in task.unfinished],
    )
