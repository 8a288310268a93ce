"""Building a store from a log, by running the model over the replies in it."""

import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchor_evals.capture.authorship import reader_of
from anchor_evals.capture.retokenising import Author
from anchor_evals.capture.rows import CapturedReply, CapturedRun
from anchor_evals.capture.traces import describe
from anchor_evals.capture.tracing import Tracer
from anchor_evals.core.cluster import connected, ray_map
from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.problems.problem import Problem
from anchor_evals.results.logs import read_header, read_samples
from anchor_evals.store.lines import SampleKey, StoredRow, same_rows
from anchor_evals.store.positions import Selection
from anchor_evals.store.writer import StoreWriter

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine

_CHUNK_ROWS = 32


class Pending(NamedTuple):
    """One sample's replies, and the rows that the store holds for it."""

    cases: list[CapturedReply]
    asked_on: date
    stored: Sequence[StoredRow] = ()


class Replayed(NamedTuple):
    rows: list[dict[str, Any]]
    vectors: list[NDArray[np.float32]]
    counts: Counter[str]


def capture_log(
    log: str,
    store: Path,
    *,
    model: str,
    load_arguments: dict[str, Any],
    selection: Selection,
    other_model: bool = False,
    ray: str | None = None,
    gpus: int = 1,
    say: Callable[[str], None],
    progress: Callable[[int, int], None],
) -> Counter[str]:
    """Returns counts: of rows `written` and `kept`, and of each thing that the user should hear of."""
    require_extra("local", "Capturing activations")
    run = CapturedRun(*read_header(log))
    load_arguments, text_model = reader_of(run.header.eval, model, load_arguments, other_model, say)
    author = Author.of(run.header, other_model)
    counts: Counter[str] = Counter()
    sizes = {key: len(sample.cases) for key, sample in logged_cases(run, log, counts)}
    if not sizes and counts["no_prompt"]:
        raise InputError(
            f"The replies in {log} were imported without their prompts, and activations depend on those. "
            "Import them again, with the prompts."
        )
    if not sizes:
        raise InputError(
            f"{log} holds no finished reply to capture. Finish the run: "
            f"inspect eval-retry {log} --log-dir {os.path.dirname(log)}"  # noqa: PTH120 (it may be a URL)
        )
    if run.header.status != "success":
        say(f"The log is unfinished ({run.header.status}): only its finished problems are captured.")
    load = partial(_load_engine, model, load_arguments)
    # With Ray, only the workers load the model.
    spread: Any = partial(ray_map, address=ray, gpus=gpus) if ray else map
    with connected(ray) if ray else nullcontext():
        experiment, settings = run.info.experiment, run.manifest_run(text_model, _steering_of(run, log))
        (manifest,) = spread(lambda _: describe(load(), selection, experiment, settings), [None])
        with StoreWriter(store, manifest) as writer:
            say(writer.check_room(sum(rows for key, rows in sizes.items() if not writer.holds(key))))
            replay = Replay(lambda: Tracer(load(), manifest, author))
            for replayed in spread(replay, chunks(logged_cases(run, log, Counter()), writer)):
                writer.add(replayed.rows, replayed.vectors)
                counts += replayed.counts
                progress(counts["written"] + counts["kept"] + counts["too_long"], sum(sizes.values()))
    return counts


@dataclass(frozen=True)
class Replay:
    """Replays a chunk of samples, in this process or on a worker."""

    load: Callable[[], Tracer]

    def __call__(self, chunk: list[Pending]) -> Replayed:
        tracer = self.load()
        engine, manifest = tracer.engine, tracer.manifest
        if engine.revision != manifest.revision:
            raise InputError(
                f"A worker has revision {engine.revision} of {engine.name}, and the store has "
                f"{manifest.revision}. Give every machine the same files, or pass --revision."
            )
        counts: Counter[str] = Counter()
        rows, traces = [], []
        for cases, asked_on, stored in chunk:
            found = [(case, tracer.trace(case.reply, case.problem, asked_on)) for case in cases]
            traced = [(case, trace) for case, trace in found if trace]
            sample_rows = [case.row | vars(trace) for case, trace in traced]
            counts["too_long"] += len(cases) - len(traced)
            counts["retokenised"] += sum(trace.retokenised for _, trace in traced)
            counts["no_reasoning"] += sum(not trace.reasoning_tokens for _, trace in traced)
            if same_rows(stored, sample_rows):
                counts["kept"] += len(traced)
                continue
            counts["written"] += len(traced)
            counts["replaced"] += len(traced) if stored else 0
            rows += sample_rows
            traces += [(trace, case.reply) for case, trace in traced]
        reads = [tracer.read(trace, reply) for trace, reply in traces]
        try:
            return Replayed(rows, [read.result().numpy() for read in reads], counts)
        finally:
            for read in reads:
                read.cancel()


def logged_cases(
    run: CapturedRun, log: str, counts: Counter[str], only: Container[SampleKey] | None = None
) -> Iterator[tuple[SampleKey, Pending]]:
    for sample in read_samples(log):
        key = str(sample.id), sample.epoch
        if sample.error:
            counts["errored"] += 1
        elif only is None or key in only:
            problem = Problem.model_validate(sample.metadata["problem"])
            replied = run.cases(problem, sample.epoch, sample.store, sample.scores)
            cases = [case for case in replied if case.reply.prompt]
            counts["no_prompt"] += len(replied) - len(cases)
            if cases:
                started = datetime.fromisoformat(sample.started_at or run.header.eval.created)
                yield key, Pending(cases, started.date())


def _steering_of(run: CapturedRun, log: str) -> str | None:
    """The digest of the log's `-M steer`."""
    if "steer" not in run.header.eval.model_args:
        return None
    replies = (case.reply for _, sample in logged_cases(run, log, Counter()) for case in sample.cases)
    digests = {reply.steering["digest"] for reply in replies if reply.steering}
    if len(digests) > 1:
        raise InputError(
            f"The probe of -M steer changed between attempts at {log}, so its replies were not steered "
            "alike. Run the task again."
        )
    return next(iter(digests), None)


def chunks(samples: Iterable[tuple[SampleKey, Pending]], writer: StoreWriter) -> Iterator[list[Pending]]:
    chunk: list[Pending] = []
    for key, sample in samples:
        chunk.append(sample._replace(stored=writer.rows_of(key)))
        if sum(len(pending.cases) for pending in chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _load_engine(model: str, load_arguments: dict[str, Any]) -> "Engine":
    from anchor_evals.engine.engine import Engine

    return Engine.load(model, **load_arguments)
