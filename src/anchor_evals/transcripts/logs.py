"""Imported samples as Inspect logs, one for each model."""

import hashlib
import json
import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai import Task, score
from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalLog,
    EvalSpec,
    EvalStats,
    merge_eval_log_shards,
    write_eval_log,
)
from inspect_ai.scorer import Scorer
from pydantic_core import to_json

from anchor_evals.core.files import replacing
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.results.logs import read_header
from anchor_evals.results.run_info import IMPORTED, RunInfo, model_name
from anchor_evals.transcripts.layout import ImportedSample
from anchor_evals.transcripts.samples import eval_sample, stored_parts
from anchor_evals.transcripts.table import Transcripts

SHARD_SAMPLES = 250
"""Inspect writes a log in time quadratic in its samples, and merges shards in linear time."""


def log_headers(transcripts: Transcripts, name: str) -> dict[str, EvalLog]:
    """By model, its log without samples. `name` is that of the data set."""
    everything = [sample for samples in transcripts.samples.values() for sample in samples]
    problems = ProblemSet(name, list({sample.problem.id: sample.problem for sample in everything}.values()))
    prompts = set()
    for sample in everything:
        for imported in sample.replies.values():
            prompts.add(
                json.dumps([turn.model_dump(exclude_defaults=True) for turn in imported.reply.prompt])
            )
    prompts_hash, layout = f"imported-{_digest(prompts)}", transcripts.layout
    left_out = len(transcripts.left_out.messages)
    headers = {}
    for model, samples in transcripts.samples.items():
        plans = [sample.plan for sample in samples]
        info = RunInfo(
            experiment=transcripts.experiment.name,
            conditions=list(dict.fromkeys(branch.condition for plan in plans for branch in plan.planned())),
            dataset=name,
            dataset_hash=problems.fingerprint,
            language=transcripts.language,
            prompts_hash=prompts_hash,
            seed=0,
            settings=layout.settings(plans) | ({"faulty_rows": left_out} if left_out else {}),
        )
        headers[model] = _header(transcripts.experiment.task, model, info, samples)
        headers[model].eval.viewer = layout.viewer(plans)
    return headers


def earlier_log(header: EvalLog, out: Path) -> Path | None:
    """The log in `out` that has these very replies. It may hold grades or labels, so it is kept."""
    return next(out.glob(f"*_{header.eval.task_id}*.eval"), None)


def score_and_write(
    header: EvalLog, transcripts: Transcripts, out: Path, advance: Callable[[int], None]
) -> Path:
    """Write one model's log. `advance` is told how many more samples are done."""
    samples = transcripts.samples[model_name(header)]
    scorers = transcripts.layout.scorers(read_header(header)[1].conditions)
    model = re.sub(r"[\W_]+", "-", header.eval.model)[:60]
    path = out / f"{header.eval.created.replace(':', '-')}_{model}_{header.eval.task_id}.eval"
    out.mkdir(parents=True, exist_ok=True)
    # Not inside `out`, where shards that a kill left behind would be read as logs.
    with tempfile.TemporaryDirectory(prefix="anchor-evals-import-") as scratch:
        whole = Path(scratch, "log.eval")
        shards = list(_shards(samples))
        if len(shards) == 1:
            write_eval_log(_scored(header, samples, scorers), whole)
        else:
            with _without_warnings():
                for number, shard in enumerate(shards):
                    file = whole.with_suffix(".shards") / str(number) / path.name
                    write_eval_log(_scored(header, shard, scorers), file)
                    advance(len(shard))
            _merge(whole, header, scorers, len(samples))
        with replacing(path) as partial:
            shutil.copyfile(whole, partial)
    return path


def _header(task: str, model: str, info: RunInfo, samples: Sequence[ImportedSample]) -> EvalLog:
    now, ids = datetime.now(UTC).isoformat(timespec="seconds"), _ids(samples)
    # The same replies get the same id, so that importing them twice does not count them twice.
    task_id = _digest([model, *(to_json(stored_parts(sample)).decode() for sample in samples)])
    spec = EvalSpec(
        run_id=task_id,
        task_id=task_id,
        created=now,
        task=task,
        dataset=EvalDataset(name=info.dataset, samples=len(ids), sample_ids=ids),
        model=IMPORTED + model,
        config=EvalConfig(epochs=max(sample.epoch for sample in samples)),
        metadata=info.as_metadata(),
    )
    return EvalLog(status="success", eval=spec, stats=EvalStats(started_at=now, completed_at=now))


def _ids(samples: Sequence[ImportedSample]) -> list[str]:
    return list(dict.fromkeys(sample.problem.id for sample in samples))


def _shards(samples: Sequence[ImportedSample]) -> Iterator[list[ImportedSample]]:
    """Inspect wants all the epochs of a problem in one shard."""
    by_problem: dict[str, list[ImportedSample]] = {}
    for sample in samples:
        by_problem.setdefault(sample.problem.id, []).append(sample)
    shard: list[ImportedSample] = []
    for epochs in by_problem.values():
        if len(shard) >= SHARD_SAMPLES:
            yield shard
            shard = []
        shard += epochs
    yield shard


@contextmanager
def _without_warnings() -> Iterator[None]:
    """What the metrics of one shard warn of may be untrue of the whole, which has its own."""
    logger = logging.getLogger("anchor_evals.experiments")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _scored(header: EvalLog, samples: Sequence[ImportedSample], scorers: list[Scorer]) -> EvalLog:
    dataset = header.eval.dataset.model_copy(update={"sample_ids": _ids(samples)})
    log = header.model_copy(update={"eval": header.eval.model_copy(update={"dataset": dataset})})
    log.samples = [eval_sample(model_name(header), sample) for sample in samples]
    transcripts = [list(sample.events) for sample in log.samples]
    score(log, scorers, action="overwrite", display="none", copy=False)
    # The events of scoring by rules only repeat the scores, and are much of the cost of writing.
    for sample, events in zip(log.samples, transcripts, strict=True):
        sample.events = events
    return log


def _merge(file: Path, header: EvalLog, scorers: list[Scorer], samples: int) -> None:
    """Make one ordinary log of the shards beside `file`, with its metrics over all the samples."""
    task = Task(name=header.eval.task, scorer=scorers, epochs=header.eval.config.epochs)
    # A table need not have every epoch of every problem, which Inspect would call incomplete.
    merged = merge_eval_log_shards(str(file), task, allow_incomplete=True).log
    merged.status = "success"
    merged.eval = header.eval.model_copy(update={"scorers": merged.eval.scorers})
    if merged.results:
        merged.results.total_samples = samples
    write_eval_log(merged, file, header_only=True)


def _digest(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for place, text in enumerate(sorted(texts)):
        digest.update((f"\n{text}" if place else text).encode())
    return digest.hexdigest()[:12]
