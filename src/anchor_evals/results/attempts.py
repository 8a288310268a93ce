"""The one rule for logs that hold the same run: its retries, and its regraded or edited copies.

Each sample counts once, from the first log in which it did not fail. Logs are ranked: finished, then
newest, then regraded (`X-scored` over `X`), then with most edited scores, then with most verdicts.
"""

from typing import Any

import pandas as pd

from anchor_evals.results.reading import SAMPLE, LogScores


def choose_samples(logs: list[LogScores]) -> list[tuple[LogScores, pd.DataFrame]]:
    """The logs of one task id, best first, each with the rows of its frame that count."""
    ranked = sorted(logs, key=rank, reverse=True)
    if len(ranked) == 1:
        return [(ranked[0], ranked[0].frame)]
    samples = [pd.MultiIndex.from_frame(log.frame[SAMPLE].astype({"id": "str"})) for log in ranked]
    source: dict[Any, int] = {}
    for failed in (False, True):
        for place, log in enumerate(ranked):
            for sample in samples[place][(log.frame["errored"] == 1).to_numpy() == failed]:
                source.setdefault(sample, place)
    return [
        (log, log.frame[[source[sample] == place for sample in samples[place]]])
        for place, log in enumerate(ranked)
    ]


def choice_notice(chosen: list[tuple[LogScores, pd.DataFrame]]) -> str:
    """What a reader must know of a choice between several logs."""
    facts = chosen[0][0].facts
    replies = pd.concat([log.frame for log, _ in chosen]).groupby(
        [*SAMPLE, "condition", "branch"], observed=True, dropna=False
    )[list({"correct", chosen[0][0].experiment.verdict})]
    disputed = int((replies.max() > replies.min()).any(axis=1).sum())
    return (
        f"{facts['model']}: {len(chosen)} logs are attempts at, or copies of, one run of {facts['task']}. "
        f"Each problem counts once, and {facts['log']} is preferred."
        + (
            f" They score {disputed} replies differently; name a log alone to see its own."
            if disputed
            else ""
        )
    )


def rank(log: LogScores) -> tuple[bool, str, int, float, int, str]:
    """Highest for the log that is preferred among those of its run."""
    facts, frame = log.facts, log.frame
    return (
        facts["log_status"] == "success",
        str(facts["created"]),
        facts["log"].rpartition("/")[2].count("-scored"),
        frame["score_edits"].sum(),
        frame[log.experiment.verdict].count(),
        facts["log"],
    )
