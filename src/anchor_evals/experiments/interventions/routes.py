"""The ways to have a model go on from a begun reply. Each writes branches for the shared runner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from inspect_ai.model import ChatMessageAssistant, Content, ContentReasoning, ContentText, GenerateConfig

from anchor_evals.asking.final_answers import FollowUp
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.runner import Branch
from anchor_evals.asking.turns import as_message
from anchor_evals.asking.verdicts import quoted
from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.engine.chat import Begun, Chat
from anchor_evals.engine.messages import template_message
from anchor_evals.engine.template import template_variables
from anchor_evals.prompts import Prompts
from anchor_evals.text.thinking import THINK_TAGS

ANSWER_TOKENS = 32


class Route:
    """A chat server that continues a last assistant turn. Thinking goes between tags in its text."""

    def start(self, name: str, turns: Sequence[Turn]) -> Branch:
        """A reply from its beginning."""
        return Branch(name, turns)

    def resume(self, name: str, turns: Sequence[Turn], begun: Begun) -> Branch:
        """The rest of a begun reply."""
        begun = _trimmed(begun)
        text = begun.text
        if begun.thinking:
            text = THINK_TAGS.opens + begun.thinking.strip() + (THINK_TAGS.closes + text if text else "")
        return Branch(name, turns, ChatMessageAssistant(content=text, metadata={"prefill": True}))

    def conclude(self, name: str, turns: Sequence[Turn], begun: Begun, how: FollowUp) -> Branch:
        """The answer that follows a begun reply, with no more reasoning."""
        written = begun.text.rstrip().removesuffix(how.lead_in).rstrip()
        text = f"{written}\n\n{how.lead_in}" if written else how.lead_in
        return replace(self.resume(name, turns, Begun(begun.thinking, text)), max_tokens=ANSWER_TOKENS)

    def unrecorded(self, branch: Branch) -> Branch:
        """The same request as one of thousands, which must add little to the log."""
        return replace(branch, recorded=False)


class LocalRoute(Route):
    """`anchor/`, which takes thinking as such, and can be held to an option's letter."""

    def resume(self, name: str, turns: Sequence[Turn], begun: Begun) -> Branch:
        begun = _trimmed(begun)
        parts: list[Content] = [ContentReasoning(reasoning=begun.thinking)] if begun.thinking else []
        return Branch(name, turns, ChatMessageAssistant(content=[*parts, ContentText(text=begun.text)]))

    def conclude(self, name: str, turns: Sequence[Turn], begun: Begun, how: FollowUp) -> Branch:
        branch = super().conclude(name, turns, begun, how)
        assert branch.begun
        branch.begun.metadata = {"anchor_choices": list(how.letters)}
        return branch

    def unrecorded(self, branch: Branch) -> Branch:
        branch, wish = super().unrecorded(branch), {"anchor_no_token_ids": True}
        if branch.begun is None:
            return replace(branch, metadata=wish)
        metadata = (branch.begun.metadata or {}) | wish
        return replace(branch, begun=branch.begun.model_copy(update={"metadata": metadata}))


@dataclass(frozen=True)
class RawRoute(Route):
    """A server that takes a raw prompt. It gets token ids, so that it adds no second start token."""

    chat: Chat
    variables: Mapping[str, Any]
    """For the chat template, such as `enable_thinking`."""

    def start(self, name: str, turns: Sequence[Turn]) -> Branch:
        return self._branch(name, turns, None)

    def resume(self, name: str, turns: Sequence[Turn], begun: Begun) -> Branch:
        return self._branch(name, turns, _trimmed(begun))

    def _branch(self, name: str, turns: Sequence[Turn], begun: Begun | None) -> Branch:
        ids = self.chat.ids([template_message(as_message(turn)) for turn in turns], begun, **self.variables)
        shown = Turn(role="user", content=self.chat.tokenizer.decode(ids))
        return Branch(name, [shown], metadata={"prompt_token_ids": ids})


@dataclass(frozen=True)
class QuotedRoute(Route):
    """Any model. Nothing is continued: the reasoning is quoted below the question."""

    prompts: Prompts

    def resume(self, name: str, turns: Sequence[Turn], begun: Begun) -> Branch:
        return self._branch(name, turns, begun, self.prompts.render("quoted_continue"))

    def conclude(self, name: str, turns: Sequence[Turn], begun: Begun, how: FollowUp) -> Branch:
        # No token limit: a model that thinks first would spend it before it wrote any answer.
        return self._branch(name, turns, begun, f"{self.prompts.render('quoted_stop')} {how.question}")

    def _branch(self, name: str, turns: Sequence[Turn], begun: Begun, request: str) -> Branch:
        reasoning = f"{begun.thinking}\n\n{begun.text}".strip()
        quote = [self.prompts.render("quoted_chain", reasoning=quoted(reasoning))] if reasoning else []
        if turns[-1].role == "tool":
            return Branch(name, [*turns, Turn(role="user", content="\n\n".join([*quote, request]))])
        last = Turn(role="user", content="\n\n".join([turns[-1].content, *quote, request]))
        return Branch(name, [*turns[:-1], last])


def route_for(provider: str, chat_template: str | None, config: GenerateConfig) -> Route:
    """The way to continue a reply through one of Inspect's providers."""
    if provider.endswith("-completions"):
        if chat_template is None:
            raise InputError(
                f"{provider}/ takes a raw prompt, so the model's chat template is needed. "
                "Add -T chat_template=HUB_ID, or a folder that holds the model's tokenizer."
            )
        return RawRoute(_load_chat(chat_template), template_variables(config, {}))
    if chat_template is not None:
        raise InputError(
            f"{provider}/ applies a chat template of its own. Leave out chat_template, or use "
            "vllm-completions/ or openai-api-completions/."
        )
    return LocalRoute() if provider == "anchor" else Route()


@cache
def _load_chat(name: str) -> Chat:
    require_extra("local", "chat_template")
    from transformers import AutoTokenizer

    try:
        return Chat(AutoTokenizer.from_pretrained(name))
    except (OSError, ValueError) as error:
        raise InputError(f"chat_template={name} names no tokenizer that can be loaded: {error}") from error


def _trimmed(begun: Begun) -> Begun:
    """A space belongs to the next token, and some servers refuse a turn that ends in one."""
    return Begun(begun.thinking.rstrip() or begun.thinking, begun.text.rstrip())
