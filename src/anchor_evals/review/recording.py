"""From a filled sheet into every log that holds the labelled replies."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from inspect_ai.log import (
    EvalLog,
    EvalSample,
    ProvenanceData,
    edit_score,
    read_eval_log,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.scorer import ScoreEdit

from anchor_evals.asking.requests import digest
from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.experiment import find_experiment
from anchor_evals.results.label_pool import LabelPool, pooled_sample, pools_of, reply_hash
from anchor_evals.results.labels import STORE_KEY, Label, LabelRecord, LabelRecords, add_record, for_store
from anchor_evals.results.logs import read_header, read_samples
from anchor_evals.results.run_info import LOG_FORMAT, RunInfo
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.score_edits import REVIEW_KEY
from anchor_evals.results.scores import rescored
from anchor_evals.results.upgrades.scores import old_item_codes
from anchor_evals.review.items import assessment_code, reply_code
from anchor_evals.review.sheet import FilledRow

IdAndEpoch = tuple[str | int, int]
"""A sample's id and epoch."""


@dataclass(frozen=True)
class Match:
    """A row of the sheet, and its reply in one log."""

    row: FilledRow
    sample: IdAndEpoch
    branch: str
    judgement: str
    drawn_under: str | None
    """The assessment within whose verdicts it was drawn at random, if it was."""
    verdict: bool | None
    """This is what the deciding judge said, whatever any label says."""
    before: LabelRecord

    @property
    def is_new_label(self) -> bool:
        """Whether the row gives a label that the reply does not have yet."""
        if self.row.value is None:
            return False
        return self.before.label is None or self.before.label.answer != self.row.value

    @property
    def is_news(self) -> bool:
        """Whether the log must be written for it."""
        return self.is_new_label or bool(self.drawn_under and not self.before.drawn_under)


@dataclass(frozen=True)
class Recorded:
    """What reading a sheet did."""

    labels: int
    is_judged: bool
    """Whether a judge had a verdict on any row of the sheet."""
    differing: int
    """Labels that differ from the judge's verdict."""
    replaced: int
    """Labels that differ from an earlier label."""
    blank: int
    logs: list[str] = field(default_factory=list)
    """Those that were written. A sheet that is read again changes none."""


def record_labels(rows: Sequence[FilledRow], logs: Sequence[str], author: str) -> Recorded:
    """Every row is matched to its reply before any log is written."""
    with _locked(logs):
        pools = pools_of(logs)
        matches = {log: list(_matches(rows, log, pools)) for log in logs}
        running = [log for log in logs if read_header(log)[0].status == "started"]
        finished = {log: found for log, found in matches.items() if log not in running}
        # Logs are named by their date, so the newest log's judge is the one that is compared.
        by_row = {match.row: match for found in finished.values() for match in found}
        if unknown := [row for row in rows if row not in by_row]:
            for log in running:
                if any(match.row == unknown[0] for match in matches[log]):
                    raise InputError(f"{log} is still being written, or its run was killed. Finish it first.")
            raise InputError(
                f"{unknown[0].where}: these logs do not hold this item ({len(unknown):,} of {len(rows):,} "
                "are missing). Name all the logs that the sheet was drawn from."
            )
        changed = [log for log, found in finished.items() if any(match.is_news for match in found)]
        for log in changed:
            _write(log, matches[log], pools, author)
    labelled = [match for match in by_row.values() if match.row.value is not None]
    return Recorded(
        labels=len(labelled),
        is_judged=any(match.verdict is not None for match in by_row.values()),
        differing=sum(match.verdict not in (None, match.row.value) for match in labelled),
        replaced=sum(match.is_new_label and match.before.label is not None for match in labelled),
        blank=len(by_row) - len(labelled),
        logs=changed,
    )


@contextmanager
def _locked(logs: Sequence[str]) -> Iterator[None]:
    """Wait for any other `review --labels` on these logs. One order for all, so that no two deadlock."""
    with ExitStack() as locks:
        for log in sorted(logs):
            if "://" in log:
                lock_file = Path(tempfile.gettempdir(), f"anchor-evals-{digest(log)}.lock")
            else:
                lock_file = Path(log).with_name(f".{Path(log).name}.lock")
            # In a folder that we cannot write to, we cannot replace a log either.
            if os.access(lock_file.parent, os.W_OK):
                locks.enter_context(FileLock(lock_file, mode=0o666))
        yield


def _matches(rows: Sequence[FilledRow], log: str, pools: Mapping[str, LabelPool]) -> Iterator[Match]:
    header, info = read_header(log)
    by_code = {row.code.partition("-")[0]: row for row in rows}
    judgements = [judgement.name for judgement in find_experiment(info.experiment).judgements]
    for logged in read_samples(log):
        sample = pooled_sample(info, logged, pools[header.eval.task_id])
        for branch in sample.replies:
            for judgement in judgements:
                codes = _codes(sample, logged.epoch, branch, judgement, [header.eval.task_id, *info.tops_up])
                for code in codes.keys() & by_code.keys():
                    row = by_code[code]
                    yield Match(
                        row=row,
                        sample=(logged.id, logged.epoch),
                        branch=branch,
                        judgement=judgement,
                        drawn_under=codes[code].get(row.code.partition("-")[2]) if row.sampled else None,
                        verdict=(sample.verdicts.own(judgement, branch) or Verdict()).answer,
                        before=sample.verdicts.record(judgement, branch),
                    )


def _codes(
    sample: AskedSample, epoch: int, branch: str, judgement: str, task_ids: Sequence[str]
) -> dict[str, dict[str, str]]:
    """By each first part that a sheet's code for this reply can have, the assessment for each second part."""
    record, reply = sample.verdicts.record(judgement, branch), reply_hash(sample, epoch, branch)
    assessments = {assessment_code(assessment): assessment for assessment in record.verdicts}
    codes = {}
    for task_id in task_ids:
        codes[reply_code(task_id, reply, judgement)] = assessments
        named = [task_id, sample.problem.id, epoch, branch, sample.replies[branch].text]
        for code, assessment in old_item_codes(named, judgement, record).items():
            codes[code] = {"": assessment}
    return codes


def _write(path: str, matches: Sequence[Match], pools: Mapping[str, LabelPool], author: str) -> None:
    log, now = read_eval_log(path), datetime.now(UTC)
    _, info = read_header(log)
    news: dict[IdAndEpoch, LabelRecords] = {}
    for match in matches:
        record = LabelRecord(drawn_under=[match.drawn_under] if match.drawn_under else [])
        if match.is_new_label:
            # Another machine's clock may be ahead of ours, and this label is still the later one.
            time = max(now, match.before.next_moment())
            record.label = Label(answer=match.row.value, author=author, time=time)
        add_record(news.setdefault(match.sample, {}), match.branch, match.judgement, record)
    upgraded = {(logged.id, logged.epoch): logged for logged in read_samples(log)}
    for logged in log.samples or ():
        sample = pooled_sample(info, upgraded[logged.id, logged.epoch], pools[log.eval.task_id])
        sample = sample.with_labels(news.get((logged.id, logged.epoch), {}))
        # Also for a sample with no label: weights need every reply's verdict, whatever scores the log next.
        logged.store[STORE_KEY] = for_store(sample.verdicts.records)
        is_labelled = any(
            record.label for found in sample.verdicts.records.values() for record in found.values()
        )
        # An earlier format's scores are all made again, so that the metrics are taken of one kind.
        if is_labelled or info.format < LOG_FORMAT:
            _show_labels(log, logged, sample, info, author)
    recompute_metrics(log)
    _replace(path, log)


def _show_labels(log: EvalLog, logged: EvalSample, sample: AskedSample, info: RunInfo, author: str) -> None:
    """Make each score again with the labels in it, so that the viewer and the log's metrics count them."""
    for name, score in list((logged.scores or {}).items()):
        labelled = rescored(find_experiment(info.experiment), sample, name)
        if labelled is None or labelled.metadata == score.metadata:
            continue
        edit = ScoreEdit(
            value=labelled.value,
            explanation=labelled.explanation,
            reason=labelled.reason,
            metadata=labelled.metadata or {},
            provenance=ProvenanceData(
                author=author, reason="Labels from review", metadata={REVIEW_KEY: True}
            ),
        )
        edit_score(log, logged.id, name, edit, recompute_metrics=False, epoch=logged.epoch)


def _replace(path: str, log: EvalLog) -> None:
    """A kill or a full disk must leave the log as it was."""
    if "://" in path:
        write_eval_log(log, path)
        return
    try:
        with replacing(Path(path)) as partial:
            write_eval_log(log, str(partial), format="json" if path.endswith(".json") else "eval")
            shutil.copymode(path, partial)
    except OSError as error:
        raise InputError(
            f"{path} could not be written ({error.strerror}), and is as it was. Read the sheet again later."
        ) from None
