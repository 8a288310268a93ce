"""A recorded reply as the tokens that the captured model reads."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from inspect_ai.model import GenerateConfig

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.reasoning import reasoning_length
from anchor_evals.capture.traces import Trace, fits, trace_reply
from anchor_evals.problems.problem import Problem
from anchor_evals.store.manifest import Manifest
from anchor_evals.text.thinking import split_thinking

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine


@dataclass(frozen=True)
class Tracer:
    engine: "Engine"
    manifest: Manifest
    config: GenerateConfig = field(default_factory=GenerateConfig)
    model_args: dict[str, Any] = field(default_factory=dict)

    def trace(self, reply: Reply, problem: Problem) -> Trace | None:
        """None where the positions lie beyond the model's context."""
        logged = self._logged_tokens(reply)
        token_ids, prompt_length = logged or self._tokenise(reply)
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
        question = chat.text(self._encode(reply.prompt[-1].content.strip(), quoted=True)).strip()
        return (ids, length) if same_reply and question in chat.text(ids[:length]) else None

    def _tokenise(self, reply: Reply) -> tuple[list[int], int]:
        turns = [turn.model_dump() for turn in reply.prompt]
        if self.config.system_message:
            turns.insert(0, {"role": "system", "content": self.config.system_message})
        variables = dict((self.config.extra_body or {}).get("chat_template_kwargs") or {})
        if self.model_args.get("enable_thinking") is not None:
            variables["enable_thinking"] = self.model_args["enable_thinking"]
        prompt = self.engine.chat.ids(turns, **variables)
        # A summary of thinking is not what the model wrote.
        thinking = reply.thinking if reply.thinking_kind == "thinking" else ""
        opened, text = self.engine.chat.opens_thinking(prompt), reply.text
        if thinking or opened:
            closing = "" if reply.cut_off and not text else "\n</think>\n\n"
            text = ("" if opened else "<think>\n") + thinking + closing + text
        return prompt + self._encode(text), len(prompt)

    def _encode(self, text: str, *, quoted: bool = False) -> list[int]:
        """`quoted` spells out control tokens, as a prompt does."""
        options = {"add_special_tokens": False, "split_special_tokens": quoted, "verbose": False}
        return list(self.engine.tokenizer.encode(text, **options))
