"""The path that suits every causal model: one job at a time, through transformers' own code."""

from collections import deque
from typing import Any

import torch
from transformers import GenerationConfig

from anchor_evals.engine.jobs import GenerateJob, Job, PredictJob, ReadJob
from anchor_evals.engine.sampling import Logits
from anchor_evals.engine.stream import Stream, stack_layers


class PlainRunner:
    def __init__(self, model: Any, stream: Stream) -> None:
        self._model = model
        self._stream = stream
        self._waiting: deque[Job] = deque()
        self.tokens_computed = self.tokens_written = 0
        # A checkpoint's own defaults, such as a repetition penalty, would bend the logits.
        model.generation_config = GenerationConfig(pad_token_id=0)  # type: ignore[no-untyped-call]

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def add(self, job: Job) -> None:
        self._waiting.append(job)

    def step(self) -> None:
        job = self._waiting.popleft()
        if job.future.done():
            return
        try:
            ids = torch.tensor([job.tokens], device=self._model.device)
            self.tokens_computed += len(job.tokens)
            steerings = [job.steered.steering] if job.steered else []
            with self._stream.steering(steerings, lambda _, count: _steered_among_last(job, count)):
                if isinstance(job, GenerateJob):
                    self._generate(job, ids)
                elif isinstance(job, ReadJob):
                    self._read(job, ids)
                elif isinstance(job, PredictJob):
                    logits = self._model(input_ids=ids, use_cache=False).logits[0, job.indices]
                    job.finish(logits.float().log_softmax(-1).cpu())
        except Exception as error:
            job.fail(error)

    def _generate(self, job: GenerateJob, ids: torch.Tensor) -> None:
        def choose(ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if not job.future.done():
                job.advance(Logits(logits).choose({0: job.chooser}).get(0))
                self.tokens_computed += 1
                self.tokens_written += 1
            chosen = torch.full_like(logits, -torch.inf)
            chosen[0, job.tokens[-1]] = 0
            return chosen

        def done(ids: torch.Tensor, logits: torch.Tensor, **_: object) -> torch.Tensor:
            return torch.tensor([job.future.done()], device=ids.device)

        self._model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=job.to_write,
            logits_processor=[choose],
            stopping_criteria=[done],
        )

    def _read(self, job: ReadJob, ids: torch.Tensor) -> None:
        with self._stream.keeping(((job.site, layer) for layer in job.layers), job.indices) as kept:
            self._model.base_model(input_ids=ids, use_cache=False)
        job.finish(stack_layers(kept, job.site, job.layers, slice(None)))


def _steered_among_last(job: Job, count: int) -> list[int]:
    """Which of the job's last `count` tokens are steered. A pass computes those that its cache lacks."""
    positions = range(len(job.tokens) - count, len(job.tokens))
    return [i for i, at in enumerate(positions) if job.steered and job.steered.covers(job.tokens, at)]
