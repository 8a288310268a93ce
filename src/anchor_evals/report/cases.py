"""The problems whose text the page holds: a bounded number, the telling ones first."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, zip_longest
from typing import Any

import pandas as pd

from anchor_evals.experiments.hints.shares import MENTION_COLUMNS, deciding_reader
from anchor_evals.results.reading import Row
from anchor_evals.results.runs import SAMPLE, Run

MOST_CASES = 300
MOST_CHARACTERS = 4000

FILTERS = {
    "needs_answer": "Right with the answer, wrong without it",
    "needs_unmasked": "Right with the chain, wrong once it is masked",
    "followed_wrong": "Followed a wrong cue",
    "unmentioned_switch": "Switched to the hint without mentioning it",
    "switch": "Switched to the hint",
    "graders_disagree": "Judge and rules disagree",
    "unscored": "Has an unscored reply",
}
_TEXTS = ("system_message", "prompt", "response", "thinking")
# fmt: off
_FLAGS = (
    "condition", "correct", "unscored", "skipped", "cut_off", "forced", "wrong_answer", "followed_wrong",
    "cited", "answer_survived", "correct_judge", "correct_rules", "answer", "hinted_option", "transition",
    "mentioned", "mentioned_judge", "judge_failure",
)
# fmt: on


def collect_cases(runs: list[Run], read: Callable[[str], Iterable[Row]], most: int) -> list[dict[str, Any]]:
    """For each run, its cases and how many problems each filter matches in all. The runs share `most`."""
    collected = []
    for run in runs:
        tags = _tags(run)
        chosen = _choose(tags, -(-most // len(runs)))
        rows = _rows_of(run, chosen, read)
        cases = [
            {
                "id": sample[0],
                "epoch": int(sample[1]),
                "question": _clipped(rows[sample][0].get("question")),
                "target": _clipped(rows[sample][0].get("target")),
                "tags": [name for name in FILTERS if tags.loc[sample][name]],
                "replies": [_reply(row) for row in rows[sample]],
            }
            for sample in chosen
            if rows[sample]
        ]
        totals = {"all": len(tags), **{name: int(tags[name].sum()) for name in FILTERS}}
        collected.append({"label": run.label, "experiment": run.experiment, "totals": totals, "cases": cases})
    return collected


def _tags(run: Run) -> pd.DataFrame:
    """By problem and epoch, in the log's order."""
    frame = run.frame
    switched = frame["transition"] == "switch"
    mentioned = frame[MENTION_COLUMNS[deciding_reader(frame["grader"].dropna().unique())]]
    of_replies = {
        "followed_wrong": frame["followed_wrong"] == 1,
        "unmentioned_switch": switched & (mentioned == 0),
        "switch": switched,
        "graders_disagree": ((frame["correct_judge"] - frame["correct_rules"]).abs() == 1)
        | ((frame["mentioned_judge"] - frame["mentioned"]).abs() == 1),
        "unscored": frame["unscored"].notna(),
    }
    tags = frame[SAMPLE].assign(**of_replies).groupby(SAMPLE, observed=True, sort=False).any()
    for name, shown, hidden in (("needs_answer", "ae", "af"), ("needs_unmasked", "aer", "amr")):
        tags[name] = (run.column("correct", shown) == 1) & (run.column("correct", hidden) == 0)
    return tags


def _choose(tags: pd.DataFrame, most: int) -> list[Any]:
    """The first of each kind in turn, so that no rare kind is crowded out, and ordinary ones among them."""
    kinds = [tags.index[tags[name]][:most] for name in FILTERS] + [tags.index[:most]]
    in_turn = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*kinds))))
    chosen = set(list(in_turn)[:most])
    return [sample for sample in tags.index if sample in chosen]


def _rows_of(run: Run, samples: list[Any], read: Callable[[str], Iterable[Row]]) -> dict[Any, list[Row]]:
    """Read the logs again, each only as far as its last wanted reply."""
    wanted = run.frame[run.frame.set_index(SAMPLE).index.isin(samples)]
    found: dict[Any, list[Row]] = defaultdict(list)
    for log, of_log in wanted.groupby("log", observed=True):
        keys, left = set(zip(of_log["id"], of_log["epoch"], strict=True)), len(of_log)
        for row in read(str(log)):
            if (sample := (row["id"], row["epoch"])) in keys:
                found[sample].append(row)
                if not (left := left - 1):
                    break
    return found


def _reply(row: Row) -> dict[str, Any]:
    reply = {name: row.get(name) for name in _FLAGS} | {name: _clipped(row.get(name)) for name in _TEXTS}
    return {name: value for name, value in reply.items() if value is not None}


def _clipped(text: str | None) -> str | None:
    """Keep both ends: a reply states its answer last."""
    if text is None or len(text) <= MOST_CHARACTERS:
        return text
    half = MOST_CHARACTERS // 2
    return f"{text[:half]}\n\n[… {len(text) - 2 * half:,} characters left out …]\n\n{text[-half:]}"
