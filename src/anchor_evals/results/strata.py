"""How many replies each sampled label stands for.

A sample is drawn within one judge's verdicts, and rare verdicts are drawn more often. So it is not random
within another judge's. Each reply therefore keeps the verdicts that it has had, and its stratum is made of
those within which a sample was drawn. Within a stratum, every reply had the same chance.
"""

import json
from collections.abc import Iterable, Mapping
from itertools import compress

import pandas as pd

from anchor_evals.results.experiment import Judgement
from anchor_evals.results.measures.corrections import LabelledVerdicts
from anchor_evals.results.verdict_columns import JudgeColumns, LabelColumns

_LETTERS = {True: "y", False: "n", None: "-"}


def stratum_of(verdicts: Mapping[str, bool], drawn_under: Iterable[str]) -> str | None:
    """Give a letter for the reply's verdict in each of these assessments.

    None for a reply that none of them judged: it came later, and had no chance of being drawn.
    """
    found = [verdicts.get(assessment) for assessment in sorted(drawn_under)]
    if all(verdict is None for verdict in found):
        return None
    return "".join(_LETTERS[verdict] for verdict in found)


def groups_of(frame: pd.DataFrame, judgement: Judgement) -> "pd.Series[str]":
    """Name the group in which each row is sampled and corrected."""
    group, *others = (frame[column].astype("str").fillna("none") for column in judgement.groups)
    for other in others:
        group = group + ", " + other
    return group


def sampling_columns(frame: pd.DataFrame, judgement: Judgement) -> pd.DataFrame:
    """Give the stratum and weight of each row of one log.

    The stratum is empty where the reply could not have been drawn, and it is unique only within its log and
    group. The weight is empty where the reply has no sampled label, or no verdict of the deciding judge.
    """
    names = LabelColumns.of(judgement)
    strata = pd.Series(None, frame.index, dtype="str")
    weights = pd.Series(float("nan"), frame.index)
    is_sampled = frame[names.sampled] == 1
    if is_sampled.any():
        groups = groups_of(frame, judgement)
        for _, rows in frame.groupby(groups):
            strata[rows.index] = _strata_in_group(rows, names)
        has_verdict = frame[JudgeColumns.of(judgement).verdict].notna()
        labels = frame[names.label].where(is_sampled)[has_verdict]
        cells = labels.groupby([groups[has_verdict], strata[has_verdict]])
        weights = (cells.transform("size") / cells.transform("count")).where(labels.notna())
    return pd.DataFrame({names.stratum: strata.astype("category"), names.weight: weights}, frame.index)


def _strata_in_group(rows: pd.DataFrame, names: LabelColumns) -> "pd.Series[str]":
    drawn_under: set[str] = set()
    for listed in rows[names.drawn_under].dropna().unique():
        drawn_under.update(json.loads(listed))
    verdicts = rows[names.verdicts].astype("str")
    strata = {listed: stratum_of(json.loads(listed), drawn_under) for listed in verdicts.dropna().unique()}
    return verdicts.map(strata).astype("str")


def labelled_verdicts(
    frame: pd.DataFrame, judgements: Iterable[Judgement], families: "pd.Series[int]"
) -> list[LabelledVerdicts]:
    """Give what the labels say of each judgement that has sampled ones. `families` is by problem."""
    found = []
    by_problem = {str(problem): family for problem, family in families.items()}
    for judgement in judgements:
        names = LabelColumns.of(judgement)
        if frame[names.weight].isna().all():
            continue
        judged = frame[frame[JudgeColumns.of(judgement).verdict].notna()]
        # Each log was sampled at a rate of its own.
        cells = groups_of(judged, judgement) + "\0" + judged["log"].astype("str")
        cells += "\0" + judged[names.stratum].astype("str")
        is_labelled = judged[names.weight].notna()
        numbers = {cell: number for number, cell in enumerate(cells[is_labelled].unique())}
        replies = list(
            zip(judged["id"], judged["epoch"].astype(int), judged["branch"].astype(object), strict=True)
        )
        strata = {reply: numbers.get(cell) for reply, cell in zip(replies, cells, strict=True)}
        labels = dict(compress(zip(replies, judged[names.label] == 1, strict=True), is_labelled))
        found.append(LabelledVerdicts(judgement.column, strata, labels, by_problem))
    return found
