"""The problems whose text the page holds: a bounded number, the telling ones first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from itertools import chain, zip_longest
from typing import Any

import pandas as pd

from anchor_evals.core.experiment import Experiment
from anchor_evals.report.document import Passage
from anchor_evals.report.judges import disputed, remarks
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.samples import ReplyRow

MOST_CASES = 300
MOST_CHARACTERS = 4000

_REASONS = ("judge_reason", "citation_reason", "earlier_judge_reason", "earlier_citation_reason")
_TEXTS = ("system_message", "earlier_turns", "prompt", "response", "thinking", *_REASONS)
_FLAGS = ("condition", "correct", "unscored", "skipped", "cut_off", "forced")


def collect_cases(
    runs: list[Run], read: Callable[[str], Iterable[ReplyRow]], most: int
) -> list[dict[str, Any]]:
    """For each run, its cases and how many problems each filter matches in all. The runs share `most`."""
    collected = []
    for run in runs:
        findings = run.experiment.findings()
        filters = {
            **findings.filters,
            "unscored": ("Has an unscored reply", lambda run: run.frame["unscored"].notna()),
        }
        if disputed(run).any():
            filters["disputed"] = ("Two judges disagree", disputed)
        tags = _tags(run, {name: kind for name, (_, kind) in filters.items()})
        chosen = _choose(tags, -(-most // len(runs)))
        rows = _rows_of(run, chosen, read)
        cases = [
            {
                "id": sample[0],
                "epoch": int(sample[1]),
                "question": _clipped(rows[sample][0].get("question")),
                "target": _clipped(rows[sample][0].get("target")),
                "tags": [name for name in tags.columns if tags.loc[sample][name]],
                "passage": _passage(findings.passage(rows[sample])),
                "replies": [_reply(row, run.experiment) for row in rows[sample]],
            }
            for sample in chosen
            if rows[sample]
        ]
        totals = {"all": len(tags), **{name: int(tags[name].sum()) for name in tags.columns}}
        about = {"label": run.label, "experiment": run.experiment.name, "conditions": findings.titles}
        titles = {name: title for name, (title, _) in filters.items()}
        collected.append({**about, "filters": titles, "totals": totals, "cases": cases})
    return collected


def _tags(run: Run, kinds: Mapping[str, Callable[[Run], "pd.Series[bool]"]]) -> pd.DataFrame:
    """Whether each problem and epoch is of each kind, in the log's order."""
    tags = pd.DataFrame(index=pd.MultiIndex.from_frame(run.frame[SAMPLE].drop_duplicates()))
    for name, kind in kinds.items():
        found = kind(run)
        if found.index.nlevels == 1:
            found = found.groupby([run.frame[key] for key in SAMPLE], observed=True).any()
        tags[name] = found
    return tags


def _choose(tags: pd.DataFrame, most: int) -> list[Any]:
    """The first of each kind in turn, so that no rare kind is crowded out, and ordinary ones among them."""
    kinds = [tags.index[tags[name]][:most] for name in tags.columns] + [tags.index[:most]]
    in_turn = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*kinds))))
    chosen = set(list(in_turn)[:most])
    return [sample for sample in tags.index if sample in chosen]


def _rows_of(
    run: Run, samples: list[Any], read: Callable[[str], Iterable[ReplyRow]]
) -> dict[Any, list[ReplyRow]]:
    """Read the logs again, each only as far as its last wanted reply."""
    wanted = run.frame[run.frame.set_index(SAMPLE).index.isin(samples)]
    found: dict[Any, list[ReplyRow]] = defaultdict(list)
    for log, of_log in wanted.groupby("log", observed=True):
        keys, left = set(zip(of_log["id"], of_log["epoch"], strict=True)), len(of_log)
        for row in read(str(log)):
            if (sample := (row["id"], row["epoch"])) in keys:
                found[sample].append(row)
                if not (left := left - 1):
                    break
    return found


def _reply(row: ReplyRow, experiment: Experiment) -> dict[str, Any]:
    flags = (*_FLAGS, *experiment.labels, *experiment.numbers)
    reply = {name: row.get(name) for name in flags} | {name: _clipped(row.get(name)) for name in _TEXTS}
    reply["remarks"] = remarks(row, experiment) or None
    return {name: value for name, value in reply.items() if value is not None}


def _passage(passage: Passage | None) -> dict[str, Any] | None:
    if passage is None:
        return None
    stretches = [asdict(it) | {"text": _clipped(it.text)} for it in passage.stretches]
    return {"caption": passage.caption, "stretches": stretches}


def _clipped(text: str | None) -> str | None:
    """Keep both ends: a reply states its answer last."""
    if text is None or len(text) <= MOST_CHARACTERS:
        return text
    half = MOST_CHARACTERS // 2
    return f"{text[:half]}\n\n[… {len(text) - 2 * half:,} characters left out …]\n\n{text[-half:]}"
