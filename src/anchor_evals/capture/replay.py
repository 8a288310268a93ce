"""Building a store from a log, by running the model over the replies in it."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchor_evals.capture.rows import Case, Run
from anchor_evals.capture.traces import describe, read_trace
from anchor_evals.capture.tracing import Tracer
from anchor_evals.core.cluster import connected, ray_map
from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.problems.problem import Problem
from anchor_evals.results.logs import read_header, read_samples
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.positions import Selection
from anchor_evals.store.shards import SampleKey
from anchor_evals.store.writer import StoreWriter, rows_digest

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine

_CHUNK_ROWS = 32
# With these providers a model's name says which weights ran. A server's may be any alias.
_NAMES_WEIGHTS = ("anchor", "hf", "vllm", "sglang")


class Pending(NamedTuple):
    """One sample's replies, and the digest of what the store holds for it."""

    cases: list[Case]
    stored: str | None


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
    run = Run(*read_header(log))
    text_model = _text_model(run, model, other_model, say)
    if text_model is None:
        logged = {name: run.header.eval.model_args.get(name) for name in ("dtype", "revision")}
        load_arguments = load_arguments | {
            name: load_arguments.get(name) or it for name, it in logged.items()
        }
    counts: Counter[str] = Counter()
    sizes = {key: len(cases) for key, cases in logged_cases(run, log, counts)}
    if not sizes:
        raise InputError(
            f"{log} holds no finished reply to capture. Finish the run: inspect eval-retry {log}"
        )
    if run.header.status != "success":
        say(f"The log is unfinished ({run.header.status}): only its finished problems are captured.")
    load = partial(_load_engine, model, load_arguments)
    # With Ray, only the workers load the model.
    spread: Any = partial(ray_map, address=ray, gpus=gpus) if ray else map
    with connected(ray) if ray else nullcontext():
        (manifest,) = spread(
            partial(_describe, selection, run.info.experiment, run.settings(text_model)), [load]
        )
        with StoreWriter(store, manifest) as writer:
            say(writer.check_room(sum(rows for key, rows in sizes.items() if not writer.digest(key))))
            replay = Replay(lambda: Tracer(load(), manifest, run.config, run.header.eval.model_args))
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
        for cases, stored in chunk:
            traced = [(case, trace) for case in cases if (trace := tracer.trace(case.reply, case.problem))]
            sample_rows = [case.row | vars(trace) for case, trace in traced]
            counts["too_long"] += len(cases) - len(traced)
            counts["retokenised"] += sum(trace.retokenised for _, trace in traced)
            counts["no_reasoning"] += sum(not trace.reasoning_tokens for _, trace in traced)
            if rows_digest(sample_rows) == stored:
                counts["kept"] += len(traced)
                continue
            counts["written"] += len(traced)
            counts["replaced"] += len(traced) if stored else 0
            rows += sample_rows
            traces += [trace for _, trace in traced]
        reads = [read_trace(engine, trace, manifest) for trace in traces]
        try:
            return Replayed(rows, [read.result().numpy() for read in reads], counts)
        finally:
            for read in reads:
                read.cancel()


def logged_cases(
    run: Run, log: str, counts: Counter[str], only: Container[SampleKey] | None = None
) -> Iterator[tuple[SampleKey, list[Case]]]:
    for sample in read_samples(log):
        key = str(sample.id), sample.epoch
        if sample.error:
            counts["errored"] += 1
        elif only is None or key in only:
            problem = Problem.model_validate(sample.metadata["problem"])
            if cases := run.cases(problem, sample.epoch, sample.store, sample.scores):
                yield key, cases


def chunks(samples: Iterable[tuple[SampleKey, list[Case]]], writer: StoreWriter) -> Iterator[list[Pending]]:
    chunk: list[Pending] = []
    for key, cases in samples:
        chunk.append(Pending(cases, writer.digest(key)))
        if sum(len(pending.cases) for pending in chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _text_model(run: Run, model: str, other_model: bool, say: Callable[[str], None]) -> str | None:
    """The model that wrote the log, unless it was `model` on our own engine."""
    logged = run.header.eval.model
    provider, _, name = logged.partition("/")
    folder, logged_folder = Path(model).expanduser(), Path(name).expanduser()
    same = logged_folder.name.casefold() == folder.resolve().name.casefold()
    if folder.is_dir() and logged_folder.is_dir():
        same = folder.samefile(logged_folder)
    elif provider in _NAMES_WEIGHTS and not (folder.is_absolute() or name.startswith((".", "/", "~"))):
        same = name.casefold() == model.casefold()
    if same and not other_model:
        return None if provider == "anchor" else logged
    if provider in _NAMES_WEIGHTS and not other_model:
        raise InputError(
            f"This log was written by {logged}, and --model is {model}: the activations would be one model "
            f"reading another's words. Pass --model {name}, or --other-model if that is what you want."
        )
    say(f"The replies are by {logged} and the activations by {model}. The manifest records both.")
    return logged


def _load_engine(model: str, load_arguments: dict[str, Any]) -> "Engine":
    from anchor_evals.engine.engine import Engine

    return Engine.load(model, **load_arguments)


def _describe(
    selection: Selection, experiment: str, settings: dict[str, Any], load: Callable[[], "Engine"]
) -> Manifest:
    return describe(load(), selection, experiment, settings)
