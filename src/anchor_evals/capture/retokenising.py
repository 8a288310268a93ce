"""A reply that was logged as text, as tokens that its model could have read and written."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig

from anchor_evals.asking.replies import Reply
from anchor_evals.asking.requests import generate_config
from anchor_evals.asking.turns import as_message
from anchor_evals.core.errors import InputError
from anchor_evals.engine.chat import Begun, Chat
from anchor_evals.engine.messages import template_message
from anchor_evals.engine.template import PINNED_DATE, template_date, template_variables

# With one of these -M arguments, the model read a prompt that its own template and tokenizer do not make.
_OTHER_PROMPTS = ("chat_template", "use_chat_template", "tokenizer", "tokenizer_path", "tokenizer_call_args")


@dataclass(frozen=True)
class Author:
    """The provider that wrote a run's replies, and the settings that shaped its prompts."""

    provider: str = "anchor"
    config: GenerateConfig = field(default_factory=GenerateConfig)
    model_args: dict[str, Any] = field(default_factory=dict)
    other_model: bool = False
    """The user has allowed the reader to be another model, which could not have written this anyway."""

    @classmethod
    def of(cls, header: EvalLog, other_model: bool = False) -> Self:
        """Read from a log's header who wrote its replies."""
        provider = header.eval.model.partition("/")[0]
        return cls(provider, generate_config(header), header.eval.model_args, other_model)

    def tokenise(self, chat: Chat, reply: Reply, asked_on: date | None) -> tuple[list[int], int]:
        """The prompt and reply together, and the prompt's length."""
        turns = [template_message(as_message(turn)) for turn in reply.prompt]
        if self.config.system_message:
            turns.insert(0, {"role": "system", "content": self.config.system_message})
        # Other providers tell a template the real day.
        today = PINNED_DATE if self.provider == "anchor" or asked_on is None else asked_on
        prompt = chat.ids(turns, None, template_date(self.model_args, today), **self._variables())
        written = _written(reply, chat.opens_thinking(prompt))
        if not self.other_model and (reason := self._why_not_replayable(chat, written)):
            raise InputError(
                f"This log cannot be replayed as {chat.tokenizer.name_or_path} read and wrote it, because "
                f"{reason}. Run the task with --model anchor/MODEL, which logs token ids; or pass "
                "--other-model to `anchor-evals capture`, to read the text as another model's."
            )
        return prompt + chat.reply_ids(prompt, written), len(prompt)

    def _variables(self) -> dict[str, Any]:
        if self.provider == "hf":
            # It sends no request body, and passes this also as None, which SmolLM3 reads as false.
            return {"enable_thinking": self.model_args.get("enable_thinking")}
        effort = {"reasoning_effort": self.config.reasoning_effort} if self.config.reasoning_effort else {}
        server = self.model_args.get("default_chat_template_kwargs")
        defaults = server if isinstance(server, dict) else {}
        return defaults | effort | template_variables(self.config, self.model_args)

    def _why_not_replayable(self, chat: Chat, written: Begun) -> str | None:
        given = {name: value for name, value in self.model_args.items() if value not in (None, True, {})}
        if changed := [name for name in _OTHER_PROMPTS if name in given]:
            return f"the run's -M {changed[0]} gave it another prompt"
        if written.thinking and not chat.knows_markers:
            return "a reply has thinking, and the markers that this model puts around it are not known"
        if not written.thinking and chat.markers.were_dropped_from(written.text):
            return f"the {self.provider}/ provider dropped the markers between thinking and reply"
        return None


def _written(reply: Reply, template_opened: bool) -> Begun:
    if reply.maybe_thinking:  # It came with no marker, so only the template can have opened thinking.
        return Begun(thinking=reply.thinking) if template_opened else Begun(text=reply.thinking)
    if reply.cut_off and template_opened and not reply.thinking:
        # Thinking that never closed has no tag at all, so older logs hold it as the visible reply.
        return Begun(thinking=reply.text)
    # A summary of thinking is not what the model wrote.
    thinking = reply.thinking if reply.thinking_kind == "thinking" else ""
    closed_alone = thinking and not reply.text and not reply.cut_off
    return Begun(thinking, "\n" if closed_alone else reply.text)
