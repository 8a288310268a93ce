"""A recorded reply as the tokens that the captured model reads."""

from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.reasoning import reasoning_length
from anchor_evals.capture.retokenising import Author
from anchor_evals.capture.traces import Trace, fits, trace_reply
from anchor_evals.problems.problem import Problem
from anchor_evals.store.manifest import Manifest
from anchor_evals.text.thinking import split_thinking

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine


@dataclass(frozen=True)
class Tracer:
    """Finds a store's positions in replies, from their logged ids or else from their text."""

    engine: "Engine"
    manifest: Manifest
    author: Author = field(default_factory=Author)

    def trace(self, reply: Reply, problem: Problem, asked_on: date | None = None) -> Trace | None:
        """None where the positions lie beyond the model's context."""
        logged = self._logged_tokens(reply)
        token_ids, prompt_length = logged or self.author.tokenise(self.engine.chat, reply, asked_on)
        trace = trace_reply(
            self.engine,
            token_ids,
            prompt_length,
            self.manifest.positions,
            partial(reasoning_length, reply=reply, problem=problem, experiment=self.manifest.experiment),
            retokenised=logged is None,
        )
        return trace if fits(self.engine, trace) else None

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
