"""Imported rows as Inspect logs, one for each model."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai import score
from inspect_ai.event import Event, InfoEvent, SpanBeginEvent, SpanEndEvent
from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, EvalStats, write_eval_log
from inspect_ai.model import ChatMessage, ContentReasoning, ModelOutput
from pydantic import TypeAdapter

from anchor_evals.asking.replies import Reply, store_entry
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.problems.samples import as_dataset
from anchor_evals.results.logs import read_header
from anchor_evals.results.run_info import IMPORTED, RunInfo
from anchor_evals.store.lines import SampleKey
from anchor_evals.text.markdown import as_block
from anchor_evals.transcripts.layout import ImportedSample, TranscriptRow
from anchor_evals.transcripts.table import Transcripts

_MESSAGE: TypeAdapter[ChatMessage] = TypeAdapter(ChatMessage)


def unscored_logs(transcripts: Transcripts, name: str, language: str) -> list[EvalLog]:
    """A log for each model. Every row is checked here, so that a fault stops the import before any write."""
    layout, grouped = transcripts.layout, _grouped(transcripts.rows)
    imported = {model: layout.samples(list(groups.values()), language) for model, groups in grouped.items()}
    problems = ProblemSet(name, list({row.problem.id: row.problem for row in transcripts.rows}.values()))
    replies = [reply for samples in imported.values() for it in samples for reply in it.replies.values()]
    prompts = {json.dumps([turn.model_dump() for turn in reply.prompt]) for reply in replies}
    logs = []
    for model, groups in grouped.items():
        plans = [sample.plan for sample in imported[model]]
        info = RunInfo(
            experiment=transcripts.experiment.name,
            conditions=list(dict.fromkeys(it.condition for plan in plans for it in plan.planned())),
            dataset=name,
            dataset_hash=problems.fingerprint,
            language=language,
            prompts_hash=f"imported-{_digest(prompts)}",
            seed=0,
            settings=layout.settings(plans),
        )
        samples = [
            _sample(model, _problem_of(rows), epoch, sample)
            for ((_, epoch), rows), sample in zip(groups.items(), imported[model], strict=True)
        ]
        log = _log(transcripts.experiment.task, model, info, samples)
        log.eval.viewer = layout.viewer(plans)
        logs.append(log)
    return logs


def score_and_write(log: EvalLog, transcripts: Transcripts, out: Path) -> tuple[Path, bool]:
    """Where the log is, and whether it is new. An earlier one may hold grades or labels, so it is kept."""
    for earlier in out.glob(f"*_{log.eval.task_id}*.eval"):
        return earlier, False
    scorers = transcripts.layout.scorers(read_header(log)[1].conditions)
    scored = score(log, scorers, action="overwrite", display="none", copy=False)
    model = re.sub(r"[\W_]+", "-", log.eval.model)[:60]
    path = out / f"{log.eval.created.replace(':', '-')}_{model}_{log.eval.task_id}.eval"
    out.mkdir(parents=True, exist_ok=True)
    write_eval_log(scored, path)
    return path, True


def _grouped(rows: Sequence[TranscriptRow]) -> dict[str, dict[SampleKey, list[TranscriptRow]]]:
    epochs = [_epoch(row) for row in rows]
    # Inspect counts epochs from 1.
    shift = 1 if 0 in epochs else 0
    grouped: dict[str, dict[SampleKey, list[TranscriptRow]]] = defaultdict(lambda: defaultdict(list))
    for row, epoch in zip(rows, epochs, strict=True):
        model = row.source.text("model")
        if not model or not model.isprintable():
            raise row.source.error("the model must be a name on one line. Fill it in, or remove the row.")
        grouped[model][row.problem.id, epoch + shift].append(row)
    return grouped


def _epoch(row: TranscriptRow) -> int:
    number = re.fullmatch(r"([0-9]{1,6})(\.0+)?", row.source.text("epoch") or "1")
    if number is None:
        raise row.source.error("the epoch should be a whole number: 1 for a first try, 2 for a second.")
    return int(number[1])


def _problem_of(rows: Sequence[TranscriptRow]) -> Problem:
    """A column is carried where all the sample's rows agree on it."""
    first = rows[0].problem
    carried = {
        name: value
        for name, value in first.carried.items()
        if all(row.problem.carried.get(name) == value for row in rows)
    }
    return first.model_copy(update={"carried": carried})


def _log(task: str, model: str, info: RunInfo, samples: list[EvalSample]) -> EvalLog:
    now, ids = datetime.now(UTC).isoformat(timespec="seconds"), list(dict.fromkeys(it.id for it in samples))
    content = (sample.model_dump_json(include={"id", "epoch", "metadata", "store"}) for sample in samples)
    # The same replies get the same id, so that importing them twice does not count them twice.
    task_id = _digest([model, *content])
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
    return EvalLog(
        status="success", eval=spec, stats=EvalStats(started_at=now, completed_at=now), samples=samples
    )


def _sample(model: str, problem: Problem, epoch: int, sample: ImportedSample) -> EvalSample:
    (asked,) = as_dataset(ProblemSet("", [problem]))
    shown = next(iter(sample.replies.values()))
    output = ModelOutput.from_content(model, shown.text, "max_tokens" if shown.cut_off else "unknown")
    if shown.thinking:
        output.message.content = [ContentReasoning(reasoning=shown.thinking), *output.message.content_list]
    return EvalSample(
        id=problem.id,
        epoch=epoch,
        input=asked.input,
        target=asked.target,
        metadata=asked.metadata or {},
        messages=[*(_MESSAGE.validate_python(turn.model_dump()) for turn in shown.prompt), output.message],
        output=output,
        store=dict([sample.plan.store_entry(), *(store_entry(*it) for it in sample.replies.items())]),
        events=[event for name, reply in sample.replies.items() for event in _events(sample, name, reply)],
    )


def _events(sample: ImportedSample, branch: str, reply: Reply) -> Iterator[Event]:
    """A span for `inspect view`. It holds no model event, since no model was called."""
    parts = [(turn.role.capitalize(), turn.content) for turn in reply.prompt]
    parts += [("Thinking", reply.thinking)] if reply.thinking else []
    sections = [] if reply.prompt else ["**The prompt was not in the imported file.**"]
    sections += [f"**{title}**\n\n{as_block(text)}" for title, text in [*parts, ("Reply", reply.text)]]
    name, kind = sample.plan.span(branch)
    yield SpanBeginEvent(id=branch, span_id=branch, name=name, type=kind)
    yield InfoEvent(span_id=branch, source="imported", data="\n\n".join(sections))
    yield SpanEndEvent(id=branch, span_id=branch)


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()[:12]
