"""A recorded reply as the tokens that the captured model reads."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, cast

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.reasoning import before_any_answer
from anchor_evals.capture.retokenising import Author
from anchor_evals.capture.traces import Trace, trace_reply
from anchor_evals.engine.steering import Steering
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import find_experiment
from anchor_evals.store.manifest import Manifest
from anchor_evals.text.thinking import split_thinking

if TYPE_CHECKING:
    import torch

    from anchor_evals.engine.engine import Engine
    from anchor_evals.engine.jobs import Site


@dataclass(frozen=True)
class Tracer:
    """Finds a store's positions in replies, from their logged ids or else their text, and reads them."""

    engine: "Engine"
    manifest: Manifest
    author: Author = field(default_factory=Author)

    def trace(self, reply: Reply, problem: Problem, asked_on: date | None = None) -> Trace | None:
        """None where the positions lie beyond the model's context."""
        logged = self._logged_tokens(reply)
        token_ids, prompt_length = logged or self.author.tokenise(self.engine.chat, reply, asked_on)
        answer_start = find_experiment(self.manifest.experiment).answer_start or before_any_answer
        trace = trace_reply(
            self.engine,
            token_ids,
            prompt_length,
            self.manifest.positions,
            lambda text: answer_start(text, reply, problem),
            retokenised=logged is None,
        )
        return trace if max(trace.token_indices.values()) < self.engine.context_length else None

    def read(self, trace: Trace, reply: Reply) -> "Future[torch.Tensor]":
        """[layers, positions, width], steered as the reply was, unless another model reads it."""
        manifest = self.manifest
        indices = [trace.token_indices[position] for position in manifest.positions]
        steered = None if self.author.other_model else reply.steering
        return self.engine.read_stream(
            trace.token_ids,
            indices,
            manifest.layers,
            cast("Site", manifest.site),
            steering=Steering.from_request(steered["request"]) if steered else None,
            reply_start=steered["reply_start"] if steered and not trace.retokenised else trace.prompt_length,
        )

    def _logged_tokens(self, reply: Reply) -> tuple[list[int], int] | None:
        """The logged ids, if they spell this reply here: another tokenizer's would read as other text."""
        ids, length, chat = reply.token_ids, reply.prompt_length, self.engine.chat
        if not ids or not length or length > len(ids) or min(ids) < 0:
            return None
        thinking, visible = split_thinking(chat.reply_text(ids, length))
        # The provider cuts a stop sequence from the text, and not from the ids.
        same_reply = (thinking + visible).startswith(reply.thinking + reply.text)
        # Encoding and decoding first, because a tokenizer may normalise what it is given.
        question = chat.text(chat.plain_ids(reply.prompt[-1].content.strip())).strip()
        return (ids, length) if same_reply and question in chat.text(ids[:length]) else None
