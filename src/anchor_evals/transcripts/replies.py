"""The cells of a row as a reply."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, get_args

from anchor_evals.asking.cleaning import without_known_keys
from anchor_evals.asking.outputs import shows_only_summaries
from anchor_evals.asking.replies import ReasoningSeen, Reply
from anchor_evals.problems.problem import Problem, Scalar
from anchor_evals.problems.table import SourceRow, shorten, tidy
from anchor_evals.text.thinking import ends_in_thinking, split_thinking
from anchor_evals.transcripts.content import Content, read_content, read_prompt
from anchor_evals.transcripts.failures import (
    StatedEnding,
    is_missing,
    is_placeholder,
    is_refusal,
    is_service_error,
    stated_ending,
)

REPLY_PARTS = ("prompt", "thinking", "cut_off", "finish_reason")
"""The fields that may go with a reply, under the same prefix."""

_FLAGS = {"false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}
_LONGEST_ERROR = 300
_FEWEST_CLOSED = 0.1
"""A smaller share of replies with a lone closing mark may be strays of a model that does not think."""


@dataclass
class ImportedReply:
    """A reply, with what the table says about it."""

    reply: Reply
    error: str | None = None
    """The service's message, where the request failed. The reply is then empty."""
    marks: Literal["none", "closing_only", "other"] = "other"
    """How its thinking was told from its text."""
    said_to_be_finished: bool = False
    carried: dict[str, Scalar] = field(default_factory=dict)

    @property
    def failure(self) -> str | None:
        return "rejected" if self.error else self.reply.failure

    @property
    def is_blank(self) -> bool:
        return self.failure == "empty" and not self.reply.thinking


def read_reply(row: SourceRow, prefix: str, problem: Problem) -> ImportedReply:
    """From the field `reply` and the `REPLY_PARTS`, each after `prefix`."""
    content = Content()
    read_content(row, f"{prefix}thinking", "thinking", content)
    # A table may have the same thinking both in a column and in the reply.
    in_column, content = content, Content()
    read_content(row, f"{prefix}reply", "text", content)
    turns = read_prompt(row, f"{prefix}prompt") or content.prompt
    if turns and turns[-1].role != "tool":
        turns = [*turns, *content.tool_turns]
    # Even a system message may hold this branch's cue.
    reply = Reply(prompt=turns, own_turns=max(len(turns), 1), text="")
    imported = ImportedReply(reply, carried=problem.carried)

    written = tidy(content.joined("text"))
    if content.error or is_service_error(written):
        error = without_known_keys(content.error or written)
        imported.error = shorten(" ".join(error.split()), _LONGEST_ERROR)
        return imported
    if is_placeholder(written, problem):
        written = ""
    tagged, reply.text = split_thinking(written)
    _add_thinking(reply, row, [in_column, content], tagged)
    if tagged and written.startswith(tagged[:20]):
        imported.marks = "closing_only"
    elif written and reply.text == written and not reply.thinking and not reply.hid_thinking:
        imported.marks = "none"

    ending = _ending(row, prefix, content)
    reply.cut_off = ending in ("token_limit", "broken_off") or ends_in_thinking(written)
    reply.broken_off = ending == "broken_off"
    reply.refused = content.refused or ending == "refused" or is_refusal(reply.text, problem)
    imported.said_to_be_finished = ending == "finished"
    return imported


def find_cut_off_thinking(of_one_model: Collection[ImportedReply]) -> int:
    """Mark the replies that never left their thinking, and return how many they are.

    Where a chat template opens the thinking, only its closing mark is in the reply. So where a model's other
    replies close their thinking in that way, a reply with no mark at all is thinking that was cut off.
    """
    unmarked = [imported for imported in of_one_model if imported.marks == "none"]
    closed = sum(imported.marks == "closing_only" for imported in of_one_model)
    if closed < _FEWEST_CLOSED * (closed + len(unmarked)):
        return 0
    found = 0
    for imported in unmarked:
        reply = imported.reply
        if not (imported.said_to_be_finished or reply.refused):
            found += not reply.cut_off
            reply.text, reply.thinking, reply.thinking_kind = "", reply.text, "thinking"
            reply.cut_off = True
    return found


def _add_thinking(reply: Reply, row: SourceRow, sources: list[Content], tagged: str) -> None:
    """From the first source that has any, or else from between the marks in the reply's text."""
    stated = row.text("reasoning_seen").lower()
    if stated not in ("", *get_args(ReasoningSeen)):
        raise row.error(
            f"reasoning_seen should be one of {', '.join(get_args(ReasoningSeen))}, not {shorten(stated)!r}."
        )
    encrypted = any(source.encrypted for source in sources)
    is_summary = False
    for source in sources:
        whole, summary = source.joined("thinking"), source.joined("summary")
        if (whole or summary) and not is_missing(whole):
            reply.thinking = whole or summary
            # What can be read beside encrypted thinking is never all of it.
            is_summary = encrypted or not whole or shows_only_summaries(row.text("model").lower())
            break
    else:
        reply.thinking = tagged
    if reply.thinking:
        if stated in ("raw", "summary"):
            is_summary = stated == "summary"
        reply.thinking_kind = "summary" if is_summary else "thinking"
    elif encrypted or stated:
        reply.hid_thinking = encrypted or stated != "visible"


def _ending(row: SourceRow, prefix: str, content: Content) -> StatedEnding | None:
    """Any sign that the reply did not finish outweighs a sign that it did."""
    flag = row.text(f"{prefix}cut_off").lower().removesuffix(".0")
    if flag and flag not in _FLAGS and not is_missing(flag):
        raise row.error(f"{prefix}cut_off should be true or false, not {shorten(flag)!r}.")
    reason = row.text(f"{prefix}finish_reason") or row.text("finish_reason") or content.finish_reason
    ending = stated_ending(reason)
    if ending not in (None, "finished") or flag not in _FLAGS:
        return ending
    return "token_limit" if _FLAGS[flag] else "finished"
