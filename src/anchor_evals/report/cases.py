"""The problems whose text the page holds: a bounded number, the telling ones first."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import chain, zip_longest
from typing import Any

import pandas as pd

from anchor_evals.report.badges import mishaps
from anchor_evals.report.document import Badge, Passage
from anchor_evals.report.findings import Findings, findings_of, name_of
from anchor_evals.report.judges import JUDGE_KINDS, remarks
from anchor_evals.report.kinds import COUNTED
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.row import Columns
from anchor_evals.results.runs import SAMPLE, Run, by_experiment
from anchor_evals.text.controls import escape_controls

MOST_CASES = 300
MOST_CHARACTERS = 4000
MOST_PROMPT_CHARACTERS = 16_000
"""Conditions can differ anywhere in a prompt, and the page stores the lines that they share only once."""

_DISPUTES = ("disputed", "graders_disagree")
_ORDINARY = "scored"
_REASONS = ("judge_reason", "citation_reason", "earlier_judge_reason", "earlier_citation_reason")
_TEXTS = ("system_message", "thinking", "response", "forced_response", *_REASONS)

Sample = tuple[str, float]
"""A problem's id and the epoch."""


class _Matches:
    """Which of a run's samples and replies are of each kind."""

    def __init__(self, run: Run) -> None:
        self.run, self.kinds = run, {**findings_of(run.experiment).filters, **JUDGE_KINDS, **COUNTED}
        self.samples = _samples(run.frame)
        self.replies: dict[str, pd.DataFrame] = {}
        """By kind, its rows of the run's frame. A kind of whole samples has none."""
        self.groups: dict[str, list[Sample]] = {}
        """By kind, and by `KIND/CONDITION`. An empty group is left out."""
        for name, (_, find) in self.kinds.items():
            found = find(run)
            if not found.any():
                continue
            if found.index.nlevels > 1:
                self.groups[name] = list(found.index[found])
                continue
            rows = run.frame.loc[found.index[found], [*SAMPLE, "condition", "branch"]]
            self.replies[name], self.groups[name] = rows, _samples(rows)
            for condition, under in rows.groupby("condition", observed=True):
                self.groups[f"{name}/{condition}"] = _samples(under)

    def tags(self, chosen: set[Sample]) -> dict[tuple[Sample, str | None], list[str]]:
        """The kinds of each chosen sample (under None), and of each of its branches."""
        tags: dict[tuple[Sample, str | None], list[str]] = defaultdict(list)
        for name in self.kinds:
            for sample in chosen.intersection(self.groups.get(name, ())):
                tags[sample, None].append(name)
        for name, rows in self.replies.items():
            for problem, epoch, condition, branch in rows.itertuples(index=False):
                if (problem, epoch) in chosen:
                    tags[(problem, epoch), condition if pd.isna(branch) else branch].append(name)
        return tags


def collect_cases(
    runs: list[Run], read: Callable[[str], Iterable[Columns]], most: int
) -> list[dict[str, Any]]:
    """For each run, its cases and how many problems each filter matches in all. The runs share `most`."""
    matches = [_Matches(run) for alike in by_experiment(runs) for run in alike]
    chosen = _choose(matches, -(-most // len(runs))) if runs else set()
    return [_run_cases(of_run, chosen, read) for of_run in matches]


def _samples(rows: pd.DataFrame) -> list[Sample]:
    return list(rows[SAMPLE].drop_duplicates().itertuples(index=False, name=None))


def _choose(matches: list[_Matches], share: int) -> set[Sample]:
    """One choice for all runs, so that a problem can be followed from one to the next.

    Each group gets one sample, rarest first. Disputes come next, then the rarer kinds whole, and then
    the commoner ones in turn. Ordinary samples take what room is left.
    """
    room = [(set(of_run.samples), set[Sample]()) for of_run in matches]
    chosen: set[Sample] = set()

    def add(sample: Sample) -> None:
        holders = [held for samples, held in room if sample in samples]
        if all(len(held) < share for held in holders):
            for held in (chosen, *holders):
                held.add(sample)

    groups = [(name, group) for of_run in matches for name, group in of_run.groups.items()]
    for group in sorted((group for _, group in groups), key=len):
        if chosen.isdisjoint(group):
            add(group[0])
    disputes = [group[:share] for name, group in groups if name in _DISPUTES]
    telling = [group[:share] for name, group in groups if "/" not in name and name != _ORDINARY]
    rare = [sample for group in sorted(telling, key=len) if len(group) <= share // 2 for sample in group]
    # All samples are tried, since a run's first ones may belong to another run that is full.
    for turns in (disputes, [rare], telling, [of_run.samples for of_run in matches]):
        for sample in filter(None, chain.from_iterable(zip_longest(*turns))):
            add(sample)
    return chosen


def _run_cases(
    matches: _Matches, chosen: set[Sample], read: Callable[[str], Iterable[Columns]]
) -> dict[str, Any]:
    run, findings = matches.run, findings_of(matches.run.experiment)
    samples = [sample for sample in matches.samples if sample in chosen]
    rows, tags = _rows_of(run, samples, read), matches.tags(chosen)
    place = {key: number for number, key in enumerate(dict.fromkeys([*findings.titles, *run.conditions]))}
    cases = [
        {
            "id": escape_controls(sample[0]),
            "epoch": int(sample[1]),
            "question": _clipped(rows[sample][0].get("question")),
            "target": _clipped(rows[sample][0].get("target")),
            "tags": tags[sample, None],
            "passage": _passage(findings.passage([run.experiment.row.of(row) for row in rows[sample]])),
            "replies": [
                _reply(row, run.experiment, findings) | {"tags": tags[sample, _branch(row)]}
                for row in sorted(rows[sample], key=lambda row: place[row["condition"]])
                if findings.shows_reply(run.experiment.row.of(row))
            ],
        }
        for sample in samples
        if rows[sample]
    ]
    groups, held = {"all": matches.samples} | matches.groups, {sample for sample in samples if rows[sample]}
    return {
        "label": run.label,
        "experiment": run.experiment.name,
        "title": name_of(run.experiment),
        "counterparts": findings.counterparts,
        "filters": {name: title for name, (title, _) in matches.kinds.items()},
        "totals": {name: len(group) for name, group in groups.items()},
        "held": {name: len(held.intersection(group)) for name, group in groups.items()},
        "cases": cases,
    }


def _rows_of(
    run: Run, samples: list[Any], read: Callable[[str], Iterable[Columns]]
) -> dict[Any, list[Columns]]:
    """Read the logs again, each only as far as its last wanted reply."""
    wanted = run.frame[run.frame.set_index(SAMPLE).index.isin(samples)]
    found: dict[Any, list[Columns]] = defaultdict(list)
    for log, of_log in wanted.groupby("log", observed=True):
        keys, left = set(zip(of_log["id"], of_log["epoch"], strict=True)), len(of_log)
        for row in read(str(log)):
            if (sample := (row["id"], row["epoch"])) in keys:
                found[sample].append(row)
                if not (left := left - 1):
                    break
    return found


def _branch(row: Columns) -> str:
    return str(row.get("branch") or row["condition"])


def _reply(row: Columns, experiment: Experiment, findings: Findings) -> dict[str, Any]:
    condition, branch = row["condition"], _branch(row)
    title, variant = findings.title(condition), branch.removeprefix(condition).lstrip(":")
    texts = {name: _clipped(row.get(name)) for name in _TEXTS}
    texts["prompt"] = _clipped(_conversation(row), MOST_PROMPT_CHARACTERS)
    typed = experiment.row.of(row)
    badges = [*findings.badges(typed), *mishaps(typed), *map(Badge, remarks(row, experiment))]
    return {
        "condition": condition,
        "branch": branch,
        "title": escape_controls(f"{title}: {variant}" if variant else title),
        "badges": [(escape_controls(text), tone) for text, tone in badges],
        **{name: text for name, text in texts.items() if text},
    }


def _conversation(row: Columns) -> str | None:
    """As one text, since one condition's last turn may be another's first."""
    earlier = row.get("earlier_turns")
    return f"{earlier}\n\nlast turn: {row['prompt']}" if earlier else row.get("prompt")


def _passage(passage: Passage | None) -> dict[str, Any] | None:
    if passage is None:
        return None
    stretches = [asdict(stretch) | {"text": _clipped(stretch.text)} for stretch in passage.stretches]
    return {"caption": passage.caption, "stretches": stretches, "parts": passage.parts}


def _clipped(text: str | None, most: int = MOST_CHARACTERS) -> str | None:
    """Keep both ends: a reply states its answer last. `differences.js` knows the words of the gap."""
    if text is None or len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n\n[… {len(text) - 2 * half:,} characters left out …]\n\n{text[-half:]}"
