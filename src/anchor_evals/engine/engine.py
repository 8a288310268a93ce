"""A local causal model that generates text and reads its own residual stream, for any number of callers."""

import atexit
import gc
import logging
import re
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet, WeakValueDictionary

import torch

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.engine.attention import without_cudnn
from anchor_evals.engine.budget import Budget
from anchor_evals.engine.chat import Chat
from anchor_evals.engine.jobs import GenerateJob, Generation, Job, PredictJob, ReadJob, Site
from anchor_evals.engine.loading import Source, is_quantised
from anchor_evals.engine.packed import PackedModel, why_unsuited
from anchor_evals.engine.plain import PlainRunner
from anchor_evals.engine.sampling import Chooser, Sampling
from anchor_evals.engine.scheduler import Scheduler
from anchor_evals.engine.steered import SteeredTokens
from anchor_evals.engine.steering import Steering
from anchor_evals.engine.stream import Stream

logger = logging.getLogger(__name__)

# The unit of a steering's strength is measured on this. Changing it would change what every strength means.
_ORDINARY_TEXT = (
    "The library opens at nine and closes at five. On Monday a teacher borrowed 12 books about rivers, and "
    "her class read them during the week. What did they learn? Water flows from the hills to the sea, and on "
    "its way it carries sand and small stones. To find how long a trip takes, divide the distance by the "
    "speed: 30 kilometres at 6 kilometres an hour take 5 hours. First we write down what we know. Then we "
    "check each step, and at the end we explain the result in a few plain words."
)


def _check_within(name: str, values: Sequence[int], size: int) -> None:
    if not len(values) or not all(0 <= value < size for value in values):
        raise InputError(f"{name}={list(values)} must be one or more of 0 to {size - 1}.")


class Engine:
    """Every method is thread-safe. Cancelling a returned future stops its work."""

    _loaded: ClassVar[WeakValueDictionary[Source, "Engine"]] = WeakValueDictionary()
    _kept: ClassVar[set["Engine"]] = set()
    """These stay, in use or not, until another needs the memory."""
    _loading: ClassVar[threading.Lock] = threading.Lock()

    def __init__(
        self, model: Any, tokenizer: Any, source: Source | None = None, cache_tokens: int | None = None
    ) -> None:
        """Take over `model`, which must not be called directly afterwards."""
        config = model.config.get_text_config()
        self.tokenizer = tokenizer
        self.chat = Chat(tokenizer)
        self.name: str = source.name if source else model.name_or_path
        self.dtype = "int8" if is_quantised(model) else str(model.dtype).removeprefix("torch.")
        self.device: str = model.device.type
        self.n_layers: int = config.num_hidden_layers
        self.width: int = config.hidden_size
        self.context_length: int = getattr(config, "max_position_embeddings", None) or sys.maxsize
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
        self.end_tokens = frozenset(token for token in ends if token is not None)
        self.depends_on_batch = model.dtype.itemsize < 4
        """Whether rounding can give a request another reply in another batch."""
        self._writing: WeakValueDictionary[tuple[bool, tuple[int, ...]], Job] = WeakValueDictionary()
        """Where it can: the latest request for each prompt, by whether it is a rerun."""
        self._source = source
        self._vocabulary: int = model.get_input_embeddings().num_embeddings
        self._stream = Stream(model)
        self._runner: PlainRunner | Scheduler
        if reason := why_unsuited(model.eval()):
            logger.warning("%s runs one request at a time, because %s.", self.name, reason)
            self._runner = PlainRunner(model, self._stream)
        else:
            self._runner = Scheduler(
                PackedModel(model, self._stream), partial(Budget.of, model, cache_tokens)
            )
        self._inbox: deque[Job] = deque()
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._exiting = False
        _engines.add(self)

    @classmethod
    def load(
        cls,
        model: str | Path,
        *,
        dtype: str | None = None,
        device: str | None = None,
        device_map: str | dict[str, Any] | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        cache_tokens: int | None = None,
    ) -> "Engine":
        """The engine for a hub id or folder. Asking again returns the same one, with its first cache.

        Before it loads new weights, it frees every engine that nobody holds any more.
        """
        source = Source.of(model, dtype, device, device_map, revision, trust_remote_code)
        if cache_tokens is not None and (not isinstance(cache_tokens, int) or cache_tokens < 1):
            raise InputError(f"cache_tokens={cache_tokens!r} must be a whole number, 1 or more.")
        with cls._loading:
            engine = cls._loaded.get(source)
            if engine is None:
                cls._free_unused()
                engine = cls._loaded[source] = cls(*source.load(), source, cache_tokens)
                if not source.saved_at:
                    cls._loaded.setdefault(replace(source, revision=engine.revision), engine)
            cls._kept.add(engine)
            return engine

    @classmethod
    def _free_unused(cls) -> None:
        cls._kept.clear()
        if cls._loaded:  # A reference cycle may be all that holds one.
            gc.collect()
        cls._kept.update(cls._loaded.values())
        torch.cuda.empty_cache()

    @property
    def tokens_computed(self) -> int:
        """How many tokens have gone through the model, of prompts and of replies."""
        return self._runner.tokens_computed

    @property
    def tokens_written(self) -> int:
        """How many tokens it has added to replies."""
        return self._runner.tokens_written

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a digest of a folder's weights."""
        return self._source.exact_revision() if self._source else "unsaved"

    def chat_ids(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        """The prompt that asks for the assistant's next turn."""
        return self.chat.ids(messages)

    def generate(
        self,
        prompt_ids: Sequence[int],
        *,
        max_tokens: int,
        sampling: Sampling | None = None,
        stop: Sequence[str] = (),
        until: str | None = None,
        logprobs: int | None = None,
        steering: Steering | None = None,
        reply_start: int | None = None,
        rerun: bool = False,
    ) -> Future[Generation]:
        """Continue a prompt, greedily unless `sampling` says otherwise.

        The reply ends before any text in `stop`, or once it holds a match of the regular expression `until`.
        With `logprobs`, each new token comes with its log probability, those of that many likeliest tokens,
        and those of `sampling.among`. `reply_start` tells a steering where a reply that `prompt_ids` has
        begun starts. A `rerun` is to show what rounding alone changes. Where the reply depends on its batch,
        it shares no cached token and no pass with the request that it repeats.
        """
        if max_tokens < 1:
            raise InputError(f"max_tokens={max_tokens} must be 1 or more.")
        if logprobs is not None and (not isinstance(logprobs, int) or logprobs < 0):
            raise InputError(f"logprobs={logprobs!r} must be a whole number, 0 or more.")
        sampling = sampling or Sampling()
        if sampling.among:
            self._checked(sampling.among)
        tokens = self._checked(prompt_ids)
        forced_at = len(tokens) - 1 if sampling.among else None
        job = GenerateJob(
            tokens=tokens,
            steered=self._steered(steering, reply_start or len(tokens), forced_at),
            max_tokens=max_tokens,
            context_length=self.context_length,
            chooser=Chooser(sampling, logprobs),
            end_tokens=self.end_tokens,
            stop=[text for text in stop if text],
            until=re.compile(until) if until else None,
            decode=self.chat.text,
        )
        if self.depends_on_batch and not sampling.random:
            return self._submit_apart_from_twin(job, rerun)
        return self._submit(job)

    def check_site(self, site: Site) -> None:
        """Refuse a site that this architecture does not have."""
        check_option("site", site, ("block", "attention"))
        self._stream.module(site, 0)

    def read_stream(
        self,
        token_ids: Sequence[int],
        indices: Sequence[int],
        layers: Sequence[int],
        site: Site = "block",
        *,
        steering: Steering | None = None,
        reply_start: int | None = None,
    ) -> Future[torch.Tensor]:
        """The residual stream at `indices` of `token_ids`: float32 [layers, indices, width], on the CPU.

        With a steering it is the stream after that change. Without `reply_start`, all tokens are prompt.
        """
        self.check_site(site)
        _check_within("layers", layers, self.n_layers)
        job = ReadJob(
            tokens=self._up_to(token_ids, indices),
            steered=self._steered(steering, reply_start or len(token_ids)),
            indices=[*map(int, indices)],
            layers=[*map(int, layers)],
            site=site,
        )
        return self._submit(job)

    def predict(
        self,
        token_ids: Sequence[int],
        indices: Sequence[int],
        *,
        steering: Steering | None = None,
        reply_start: int | None = None,
    ) -> Future[torch.Tensor]:
        """Log probabilities of the token after each of `indices`: float32 [indices, vocabulary]."""
        tokens = self._up_to(token_ids, indices)
        steered = self._steered(steering, reply_start or len(token_ids))
        return self._submit(PredictJob(tokens=tokens, steered=steered, indices=[*map(int, indices)]))

    def residual_norms(self) -> list[float]:
        """The median norm of each block's output over a fixed text: the unit of a steering's strength."""
        if not self._stream.median_norms:
            tokens = self.tokenizer.encode(_ORDINARY_TEXT, verbose=False)[: self.context_length]
            vectors = self.read_stream(tokens, range(len(tokens)), range(self.n_layers)).result()
            # Rounded, so that the batch in which they were measured leaves no trace.
            norms = vectors.norm(dim=-1).median(dim=-1).values.tolist()
            self._stream.median_norms = [float(f"{norm:.3g}") for norm in norms]
        return self._stream.median_norms

    def _steered(
        self, steering: Steering | None, reply_start: int, forced_at: int | None = None
    ) -> SteeredTokens | None:
        if steering is None:
            return None
        if len(steering.direction) != self.width:
            raise InputError(
                f"The steering's direction has {len(steering.direction)} numbers, and {self.name} is "
                f"{self.width} wide. Use a direction from this model."
            )
        _check_within("The steering's layers", steering.layers, self.n_layers)
        self.residual_norms()
        return SteeredTokens(steering, self.chat, reply_start, forced_at)

    def _up_to(self, token_ids: Sequence[int], indices: Sequence[int]) -> list[int]:
        """The tokens that must be computed to reach `indices`."""
        _check_within("indices", indices, len(token_ids))
        tokens = self._checked(token_ids[: max(indices) + 1])
        if len(tokens) > self.context_length:
            raise InputError(
                f"{len(tokens)} tokens do not fit {self.name}'s context of {self.context_length}."
            )
        return tokens

    def _checked(self, token_ids: Sequence[int]) -> list[int]:
        tokens = [*map(int, token_ids)]
        if not tokens:
            raise InputError("The prompt holds no tokens.")
        if min(tokens) < 0 or max(tokens) >= self._vocabulary:
            raise InputError(
                f"Token ids must lie between 0 and {self._vocabulary - 1} for {self.name}. "
                "These come from another model's tokenizer."
            )
        return tokens

    def _submit_apart_from_twin(self, job: GenerateJob, rerun: bool) -> Future[Any]:
        """Of a request and its rerun, the later waits for the earlier. Side by side they round alike."""
        job.shares_cache = not rerun
        prompt = tuple(job.tokens)
        with self._lock:
            twin = self._writing.get((not rerun, prompt))
            self._writing[rerun, prompt] = job
        if twin is None or twin.future.done():
            return self._submit(job)
        twin.future.add_done_callback(lambda _: self._submit(job))
        return job.future

    def _submit(self, job: Job) -> Future[Any]:
        with self._lock:
            self._inbox.append(job)
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="anchor-engine", daemon=True)
                self._worker.start()
        return job.future

    def _work(self) -> None:
        with torch.inference_mode(), without_cudnn:
            while True:
                with self._lock:
                    while self._inbox:
                        self._runner.add(self._inbox.popleft())
                    if not self._runner.busy or self._exiting:
                        self._worker = None
                        return
                self._runner.step()

    def _stop_for_exit(self) -> None:
        self._exiting = True
        if worker := self._worker:
            worker.join()


_engines: WeakSet[Engine] = WeakSet()


@atexit.register
def _stop_engines() -> None:
    """A thread that is still inside torch when the interpreter ends aborts the process."""
    for engine in list(_engines):
        engine._stop_for_exit()
