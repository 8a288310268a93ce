"""Filling a store while its run is under way."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from math import ceil
from typing import TYPE_CHECKING, cast

import anyio
from inspect_ai.log import EvalLog
from inspect_ai.model import ModelName, get_model
from inspect_ai.solver import TaskState

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.replay import Pending, Replay, chunks, logged_cases
from anchor_evals.capture.retokenising import Author
from anchor_evals.capture.rows import CapturedRun
from anchor_evals.capture.traces import Trace, describe
from anchor_evals.capture.tracing import Tracer
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.samples import problem_of
from anchor_evals.store.lines import SampleKey
from anchor_evals.store.positions import Selection
from anchor_evals.store.writer import StoreWriter

if TYPE_CHECKING:
    import torch

    from anchor_evals.engine.provider import AnchorAPI

logger = logging.getLogger(__name__)


class Recorder:
    """Opens the store, or refuses, before the first call to the model."""

    def __init__(self, run: CapturedRun, store: str, selection: Selection, rows_per_problem: float) -> None:
        model, spec = get_model(), run.header.eval
        if ModelName(model).api != "anchor":
            raise InputError(
                f"Activations can be read only from a local model, and {model} is not one. Use --model "
                f"anchor/<hub id or folder>; or run {run.experiment.task} with this model, then "
                f"`anchor-evals capture LOG --model <hub id or folder> --store {store}`."
            )
        api = cast("AnchorAPI", model.api)
        engine, steering = api.engine, api.steering.digest if api.steering else None
        manifest = describe(engine, selection, run.info.experiment, run.manifest_run(steering=steering))
        self._run, self._tracer = run, Tracer(engine, manifest, Author.of(run.header))
        self._reads: dict[str, dict[str, tuple[Trace, Future[torch.Tensor]] | None]] = {}
        epochs = range(1, (spec.config.epochs or 1) + 1)
        self._planned = {(str(id), epoch) for id in spec.dataset.sample_ids or () for epoch in epochs}
        self._seen: set[SampleKey] = set()
        self._rows = self._unreasoned = 0
        self._writer = StoreWriter(store, manifest)
        try:
            held = sum(self._writer.holds(key) for key in self._planned)
            size = self._writer.check_room(ceil((len(self._planned) - held) * rows_per_problem))
        except BaseException:
            self._writer.close(merge=False)
            raise
        earlier = f". It has {held:,} of these samples: any that run again are replaced." if held else ""
        logger.warning("%s%s", size, earlier)

    def start_reading(self, uuid: str, problem: Problem, branch: str, reply: Reply) -> None:
        """Start reading a reply now, while the engine still has its keys and values."""
        if self._run.captures(branch):
            trace = self._tracer.trace(reply, problem)
            read = (trace, self._tracer.read(trace, reply)) if trace else None
            self._reads.setdefault(uuid, {})[branch] = read

    async def store(self, state: TaskState) -> int:
        """Write a scored sample. Inspect logs it only afterwards, so the log is never ahead of the store."""
        sample_store, problem = dict(state.store.items()), problem_of(state)
        rows, vectors = [], []
        for case in self._run.cases(problem, state.epoch, sample_store, state.scores):
            if case.branch not in self._reads.get(state.uuid, {}):
                self.start_reading(state.uuid, problem, case.branch, case.reply)
            if read := self._reads[state.uuid][case.branch]:
                trace, reading = read
                rows.append(case.row | vars(trace))
                vectors.append((await asyncio.wrap_future(reading)).numpy())
            else:
                logger.warning("%s (%s) does not fit the model's context: no row.", problem.id, case.branch)
        self.forget(state.uuid)
        await anyio.to_thread.run_sync(self._writer.add, rows, vectors)
        self._seen.add((str(state.sample_id), state.epoch))
        self._rows += len(rows)
        self._unreasoned += sum(not row["reasoning_tokens"] for row in rows)
        return len(rows)

    def forget(self, uuid: str) -> None:
        for _, reading in filter(None, self._reads.pop(uuid, {}).values()):
            reading.cancel()

    def finish(self, log: EvalLog) -> None:
        for uuid in list(self._reads):
            self.forget(uuid)
        if self._unreasoned:
            logger.warning(
                "%d of %d replies have no reasoning before their answer: each of their positions is `pre`.",
                self._unreasoned,
                self._rows,
            )
        try:
            if log.status == "success" and (unseen := self._planned - self._seen):
                self._reconcile(log.location, unseen)
        finally:
            self._writer.close(merge=log.status == "success")

    def _reconcile(self, log: str, unseen: set[SampleKey]) -> None:
        """A retry takes finished samples from the earlier log. Replay any that the store lost or changed."""
        unlogged = {key for key in unseen if self._writer.holds(key)}

        def logged() -> Iterator[tuple[SampleKey, Pending]]:
            for key, sample in logged_cases(self._run, log, Counter(), unseen):
                unlogged.discard(key)
                yield key, sample

        for replayed in map(Replay(lambda: self._tracer), chunks(logged(), self._writer)):
            self._writer.add(replayed.rows, replayed.vectors)
        if unlogged:
            logger.warning(
                "%d samples, such as %s, have no reply in this log and keep the rows of an earlier attempt. "
                "For a store of this log alone, use `anchor-evals capture` with a new folder.",
                len(unlogged),
                min(unlogged)[0],
            )
