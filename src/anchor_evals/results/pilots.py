"""Scaling what a small run used up to a whole set of problems."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

import pandas as pd
from inspect_ai.log import EvalSample
from scipy.special import stdtrit

from anchor_evals.asking.guesses import tokens_in
from anchor_evals.asking.plans import PlannedBranch
from anchor_evals.asking.receipts import ROLES, recorded_receipts
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import find_experiment
from anchor_evals.results.logs import our_logs, read_header, read_samples
from anchor_evals.results.run_info import RunInfo
from anchor_evals.results.spending import MEASURES, Spent, spending_columns

_AMOUNTS = [f"{role}_{measure}" for role in ROLES for measure in MEASURES]
_UNLIKE_LENGTHS = 1.5


@dataclass
class Pilot:
    """What each branch of a small run used."""

    task: str
    model: str
    info: RunInfo
    rows: pd.DataFrame
    """One for each branch that it meant to ask: `id`, `epoch`, `condition`, and what each role used."""
    question_tokens: float
    """This is the length of its average problem."""
    faults: Counter[str] = field(default_factory=Counter)

    @classmethod
    def read(cls, log: str) -> "Pilot":
        """Samples that lost a reply are left out, since they would make the run look cheap."""
        header, info = read_header(log)
        rows, lengths, faults = [], [], Counter[str]()
        for sample in read_samples(log):
            receipts, problem = recorded_receipts(sample.store), Problem(**sample.metadata["problem"])
            plan, branches = info.plan(problem).load(sample.store), _asked(info, problem)
            if sample.error or sample.limit or (plan and plan.failed):
                faults["unfinished"] += 1
            elif branches:
                spent = spending_columns(receipts, [branch.name for branch in branches])
                about = {"id": problem.id, "epoch": sample.epoch}
                rows += [
                    {**about, "condition": branch.condition, **spent[branch.name]} for branch in branches
                ]
                lengths.append(tokens_in(problem.question_with_choices))
                faults["cut_off"] += _at_token_limit(info, sample, problem)
        if not any(row[f"{role}_calls"] for row in rows for role in ROLES):
            raise InputError(
                f"{log} cannot serve as a pilot: it records the calls of no finished problem. "
                "Run the task with --limit 5, and give that log."
            )
        frame = pd.DataFrame(rows).astype(dict.fromkeys(_AMOUNTS, float))
        return cls(header.eval.task, header.eval.model, info, frame, fmean(lengths), faults)

    def scaled_to(self, problems: Sequence[Problem]) -> dict[str, Spent]:
        """By role, for one epoch: each condition's mean branch, times its branches among `problems`."""
        total = pd.Series(0.0, index=_AMOUNTS)
        for condition, count in self._branch_counts(problems).items():
            own = self.rows[self.rows["condition"] == condition]
            total += count * (self.rows if own.empty else own)[_AMOUNTS].mean(skipna=False)
        spent: dict[str, Spent] = defaultdict(dict)
        for role in (role for role in ROLES if total[f"{role}_calls"]):
            for measure in MEASURES:
                amount = float(total[f"{role}_{measure}"])
                spent[role][measure] = None if math.isnan(amount) else amount
        return dict(spent)

    def cautions(self, problems: Sequence[Problem]) -> Iterator[str]:
        """Why the whole run may cost something else."""
        tokens = self.rows.filter(like="_tokens").sum(axis=1)
        by_problem = tokens.groupby([self.rows["id"], self.rows["epoch"]]).sum().groupby("id").mean()
        if len(by_problem) < 2:
            yield "One problem says nothing of how problems vary. Use five or more."
        elif by_problem.any():
            error = stdev(by_problem) / math.sqrt(len(by_problem)) / by_problem.mean()
            margin = stdtrit(len(by_problem) - 1, 0.975) * error
            yield f"Allow ±{margin:.0%} for how its problems vary (a 95% t interval on tokens)."
        whole = fmean(tokens_in(problem.question_with_choices) for problem in problems)
        if max(whole, self.question_tokens) > _UNLIKE_LENGTHS * min(whole, self.question_tokens):
            yield (
                f"Its questions average {self.question_tokens:,.0f} tokens and these {whole:,.0f}, so it is "
                "not typical. Draw a pilot from these with --sample-shuffle."
            )
        if unseen := self._branch_counts(problems).keys() - set(self.rows["condition"]):
            yield f"It never asked {', '.join(sorted(unseen))}. They count as its average condition."
        if count := self.faults["cut_off"]:
            yield f"{count:,} of its replies were cut off. A higher --max-tokens will cost more."
        if count := self.faults["unfinished"]:
            yield f"{count:,} of its samples lost a reply, and are left out."

    def _branch_counts(self, problems: Sequence[Problem]) -> Counter[str]:
        return Counter(branch.condition for problem in problems for branch in _asked(self.info, problem))


def read_pilots(source: str) -> list[Pilot]:
    """One for each task in a log or folder, from its last attempt."""
    headers = {log: read_header(log)[0].eval for log in our_logs([source])}
    last = {headers[log].task_id: log for log in sorted(headers, key=lambda log: headers[log].created)}
    return [Pilot.read(log) for log in last.values()]


def _at_token_limit(info: RunInfo, sample: EvalSample, problem: Problem) -> int:
    """Only the rows know which replies an experiment cuts short on purpose."""
    asked = info.sample(problem, sample.epoch, sample.store, sample.scores)
    rows = find_experiment(info.experiment).rows(asked)
    return sum(not asked.replies[row.branch].broken_off for row in rows if row.cut_off)


def _asked(info: RunInfo, problem: Problem) -> list[PlannedBranch]:
    plan = info.plan(problem)
    return [branch for branch in plan.planned() if branch.name not in plan.skipped]
