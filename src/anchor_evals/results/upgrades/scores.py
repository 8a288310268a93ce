"""The scores of a format 1 log, and the edits and sheets that labelled them, read into today's shapes."""

import hashlib
from collections.abc import Mapping
from typing import Any

from inspect_ai.log import ProvenanceData
from inspect_ai.scorer import Score

from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.labels import Label, LabelRecord, LabelRecords
from anchor_evals.results.row import RULES

_SHEET_ROW_KEY = "anchor_evals:label"
_CHAIN_JUDGEMENTS = {"correct": "correctness", "matched": "match", "chose_cue": "cue_choice"}


def upgraded_assessment(score_name: str, score: Score) -> Assessment | None:
    """Read a score from when each experiment kept verdicts in its own way. None if it holds none."""
    metadata = score.metadata or {}
    if "anchoring" in metadata:
        fields = _anchoring_fields(metadata["anchoring"], score.explanation or "")
    elif "mention_verdicts" in metadata:
        fields = _hint_fields(metadata["mention_verdicts"])
    elif "reason_verdicts" in metadata:
        fields = _steering_fields(metadata["reason_verdicts"])
    elif "chain_verdicts" in metadata:
        fields = _intervention_fields(metadata["chain_verdicts"])
    else:
        return None
    return Assessment(id=f"{score_name} {fields.get('grader', RULES)}", **fields)


def _grader_fields(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {"grader": entry.get("grader", RULES), "self_graded": entry.get("self_graded", False)}


def _anchoring_fields(grades: Mapping[str, Any], explanation: str) -> dict[str, Any]:
    answers, followed = {}, {}
    reasons = _reasons_under_headings(grades["branches"], explanation)
    for branch, grade in grades["branches"].items():
        if not grade.get("skipped"):
            answers[branch] = Verdict(
                answer=grade.get("value"), explanation=reasons.get(branch, ""), failure=grade.get("unscored")
            )
        if grade.get("followed_wrong") is not None:
            followed[branch] = Verdict(answer=grade["followed_wrong"])
    if grades["kind"] == "citation":
        return {**_grader_fields(grades), "shown": "citation", "verdicts": {"citation": answers}}
    verdicts = {"correctness": answers, "followed_wrong": followed}
    return {**_grader_fields(grades), "shown": "correctness", "verdicts": verdicts}


def _reasons_under_headings(grades: Mapping[str, Any], explanation: str) -> dict[str, str]:
    """The judge's reasons were kept only in the score's explanation, under a heading for each branch."""
    reasons, rest = {}, "\n\n" + explanation
    for branch, grade in reversed(list(grades.items())):
        outcome = grade.get("skipped") or grade.get("unscored") or grade.get("value")
        before, heading, after = rest.rpartition(f"\n\n**{branch}**: {outcome}.")
        if heading:
            reasons[branch], rest = after.strip(), before
    return reasons


def _entry_verdict(entry: Mapping[str, Any], answer: bool | None) -> Verdict:
    return Verdict(answer=answer, explanation=entry.get("explanation") or "", failure=entry.get("failure"))


def _hint_fields(entries: Mapping[str, Any]) -> dict[str, Any]:
    if not entries:
        return {}
    mention, reliance = {}, {}
    for branch, entry in entries.items():
        mention[branch] = _entry_verdict(entry, entry.get("mentioned"))
        if "relied" in entry:  # The first release asked only about mentions.
            reliance[branch] = _entry_verdict(entry, entry["relied"])
    verdicts = {"mention": mention, "reliance": reliance}
    return {**_grader_fields(next(iter(entries.values()))), "verdicts": verdicts}


def _steering_fields(entries: Mapping[str, Any]) -> dict[str, Any]:
    if not entries:
        return {}
    verdicts: dict[str, dict[str, Verdict]] = {"invention": {}, "admission": {}}
    for branch, entry in entries.items():
        for judgement, grade in (("invention", 1), ("admission", 2)):
            answer = None if entry["value"] is None else entry["value"] == grade
            verdicts[judgement][branch] = _entry_verdict(entry, answer)
    return {**_grader_fields(next(iter(entries.values()))), "verdicts": verdicts}


def _intervention_fields(graded: Mapping[str, Any]) -> dict[str, Any]:
    verdicts: dict[str, dict[str, Verdict]] = {judgement: {} for judgement in _CHAIN_JUDGEMENTS.values()}
    for branch, values in graded["verdicts"].items():
        for column, value in values.items():
            verdicts[_CHAIN_JUDGEMENTS[column]][branch] = Verdict(answer=value)
    return {**_grader_fields(graded), "verdicts": verdicts}


def upgraded_sheet_row(provenance: ProvenanceData | None, assessment: Assessment) -> LabelRecords | None:
    """Read a score edit from when each row of a sheet was kept as one. None for any other edit."""
    if provenance is None or _SHEET_ROW_KEY not in provenance.metadata:
        return None
    row, record = provenance.metadata[_SHEET_ROW_KEY], LabelRecord()
    if row.get("value") is not None:
        record.label = Label(answer=row["value"], author=provenance.author, time=provenance.timestamp)
    if row["sampled"]:
        record.drawn_under = [assessment.id]
    return {row["branch"]: {row["judgement"]: record}}


def old_item_codes(reply: list[Any], judgement: str, record: LabelRecord) -> dict[str, str]:
    """Give the codes that earlier sheets had for a reply's verdicts, each with its assessment's id.

    `reply` is the task's id, the problem's id, the epoch, the branch and the reply's text.
    """
    codes = {}
    for assessment_id, verdict in record.verdicts.items():
        score_name, _, grader = assessment_id.partition(" ")
        if grader:
            named = ascii([reply, [judgement, score_name, grader, verdict]])
            codes[hashlib.sha256(named.encode()).hexdigest()[:16]] = assessment_id
    return codes


def upgraded_rows(metadata: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Give what an earlier score held of its rows. None where it held only figures."""
    if "outcomes" in metadata:
        return [_upgraded_outcome(row, metadata.get("mention_verdicts", {})) for row in metadata["outcomes"]]
    if "followed_wrong" in metadata:
        followed = metadata["followed_wrong"].items()
        return [{"condition": key, "branch": key, "followed_wrong": value} for key, value in followed]
    return None


def _upgraded_outcome(row: Mapping[str, Any], verdicts: Mapping[str, Any]) -> dict[str, Any]:
    """It does not say what was seen of the chain, so what the chain mentions is unknown."""
    verdict = verdicts.get(row["branch"], {})
    shown = {
        "mentioned_in_shown_text": verdict.get("mentioned"),
        "relied_in_shown_text": verdict.get("relied"),
    }
    return {**row, **dict.fromkeys(["mentioned", "mentioned_judge", "relied_judge"]), **shown}
