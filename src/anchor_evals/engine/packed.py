"""The fast path's forward pass: the next tokens of many rows, with no padding."""

from array import array
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from anchor_evals.engine.attention import IMPLEMENTATION, KeyValues, Pass, Span, long_tensor
from anchor_evals.engine.budget import caches_halves
from anchor_evals.engine.jobs import GenerateJob, Job, PredictJob, ReadJob
from anchor_evals.engine.loading import is_quantised
from anchor_evals.engine.sampling import Logits
from anchor_evals.engine.steering import Steering
from anchor_evals.engine.stream import Kept, Stream, stack_layers

# In these, tokens meet only in attention, which takes no more than a scale, a window and a cap.
SUITED_KINDS = frozenset(
    {"llama", "mistral", "mixtral", "qwen2", "qwen3", "qwen3_moe", "phi3", "smollm3", "granite", "olmo2"}
    | {"gemma", "gemma2", "gemma3_text", "gpt2"}
)


def why_unsuited(model: Any) -> str | None:
    """Why a model must take the plain path, if it must."""
    config = model.config.get_text_config()
    if not type(model).__module__.startswith("transformers.models."):
        return "it brings its own code"
    if config.model_type not in SUITED_KINDS or getattr(config, "use_bidirectional_attention", False):
        return f"batching is not known to suit {config.model_type} models"
    if any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope")):
        return "its position encoding changes with the length of the input"
    return None


@dataclass(eq=False)
class PackedRow:
    """A job's progress. Its tokens are the job's, then `draft`."""

    job: Job
    slots: "array[int]" = field(default_factory=lambda: array("i"))
    """An array, which a pass copies without visiting each slot."""
    draft: list[int] = field(default_factory=list)
    """Guesses at the next tokens, checked in the same pass."""
    vectors: dict[int, torch.Tensor] = field(default_factory=dict)
    """What has been read so far, by position."""
    suspect: bool = False
    """It was in a pass that failed, so it runs alone."""

    @property
    def needs_only_last_token(self) -> bool:
        """Whether it writes on from a cached text, with no guess and no steering."""
        job = self.job
        return (
            type(job) is GenerateJob
            and len(self.slots) + 1 == len(job.tokens)
            and not (self.draft or job.steered)
        )

    def wanted(self) -> Container[int]:
        """The positions that must be computed even where their keys are cached."""
        if isinstance(self.job, (ReadJob, PredictJob)):
            return set(self.job.indices)
        return range(len(self.job.tokens) - 1, len(self.job.tokens) + len(self.draft))

    def collect(self, positions: list[int], vectors: torch.Tensor) -> None:
        """Keep [..., positions, width], and finish the job once all its tokens have been computed."""
        assert isinstance(self.job, ReadJob | PredictJob)
        self.vectors.update(zip(positions, vectors.unbind(-2), strict=True))
        if len(self.slots) == len(self.job.tokens):
            self.job.finish(torch.stack([self.vectors[index] for index in self.job.indices], dim=-2))


@dataclass
class Batch:
    """The tokens of one pass, row after row."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    to_store: dict[int, int] = field(default_factory=dict)
    """The slots to fill, by index into `tokens`."""
    wanted: dict[PackedRow, list[int]] = field(default_factory=dict)
    """The tokens whose logits or vectors each row wants, by index into `tokens`."""
    steered: dict[Steering, list[int]] = field(default_factory=dict)
    """The tokens that each steering changes, by index into `tokens`."""


class PackedModel:
    def __init__(self, model: Any, stream: Stream) -> None:
        model.set_attn_implementation(IMPLEMENTATION)
        self._new_pass: Callable[..., object] = Pass
        if model.dtype == torch.float32 and all(weight.is_cpu for weight in model.parameters()):
            self._new_pass = _prepare_for_cpu(model)
        # Once it has freed a block this large, glibc keeps the memory of a pass for the next one.
        torch.empty(31 << 20, dtype=torch.uint8)
        self._model = model
        self._stream = stream

    def run(self, batch: Batch, cache: KeyValues) -> int:
        """Compute the batch and hand each row what it wants. Returns how many tokens replies gained."""
        by_kind: dict[type, dict[PackedRow, list[int]]] = {GenerateJob: {}, PredictJob: {}, ReadJob: {}}
        for row, at in batch.wanted.items():
            by_kind[type(row.job)][row] = at
        writers, predictors, readers = by_kind.values()
        jobs = [row.job for row in readers if isinstance(row.job, ReadJob)]
        places = {(job.site, layer) for job in jobs for layer in job.layers}
        inputs = long_tensor([batch.tokens, batch.positions]).to(self._model.device)
        writing = _indices(writers)
        with (
            self._stream.steering(batch.steered, lambda steering, _: batch.steered[steering]),
            self._stream.keeping(places, _indices(readers)) as kept,
        ):
            logits = self._model(
                input_ids=inputs[:1],
                position_ids=inputs[1:],
                use_cache=False,
                logits_to_keep=long_tensor(writing + _indices(predictors)),
                packed_pass=self._new_pass(cache, batch.spans, batch.to_store),
            ).logits[0]
        _hand_out_vectors(readers, kept, batch.positions)
        _hand_out_predictions(predictors, logits[len(writing) :], batch.positions)
        return _hand_out_tokens(writers, Logits(logits[: len(writing)]))


def _prepare_for_cpu(model: Any) -> Callable[..., object]:
    """Convert the model to the CPU's kernels, and return what makes a pass for it. A GPU needs no Numba."""
    from anchor_evals.engine.cpu.attention import CpuPass
    from anchor_evals.engine.cpu.float32 import prepack

    if not is_quantised(model):
        prepack(model)
    return partial(CpuPass, halves=caches_halves(model))


def _indices(wanted: dict[PackedRow, list[int]]) -> list[int]:
    return [index for indices in wanted.values() for index in indices]


def _hand_out_vectors(readers: dict[PackedRow, list[int]], kept: Kept, positions: list[int]) -> None:
    kept = {place: vectors.cpu() for place, vectors in kept.items()}
    start = 0
    for row, at in readers.items():
        assert isinstance(row.job, ReadJob)
        vectors = stack_layers(kept, row.job.site, row.job.layers, slice(start, start + len(at)))
        start += len(at)
        row.collect([positions[i] for i in at], vectors)


def _hand_out_predictions(
    predictors: dict[PackedRow, list[int]], logits: torch.Tensor, positions: list[int]
) -> None:
    start = 0
    for row, at in predictors.items():
        logprobs = logits[start : start + len(at)].float().log_softmax(-1).cpu()
        start += len(at)
        row.collect([positions[i] for i in at], logprobs)


def _hand_out_tokens(writers: dict[PackedRow, list[int]], logits: Logits) -> int:
    """Each round gives one token to every row whose guesses have been right so far."""
    jobs: dict[int, GenerateJob] = {}
    guesses: dict[int, int] = {}
    start = 0
    for row, at in writers.items():
        assert isinstance(row.job, GenerateJob)
        jobs[start] = row.job
        if row.draft:
            guesses.update(enumerate(row.draft[: len(at) - 1], start))
        start += len(at)
    written = 0
    while jobs:
        written += len(jobs)
        choices = logits.choose({i: job.chooser for i, job in jobs.items()})
        for i, job in jobs.items():
            job.advance(choices.get(i))
        # Logits that follow a guess count only if the model chose that very token.
        jobs = {
            i + 1: jobs[i]
            for i, guess in guesses.items()
            if i in jobs and jobs[i].tokens[-1] == guess and not jobs[i].future.done()
        }
    return written
