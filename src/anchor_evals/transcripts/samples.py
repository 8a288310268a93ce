"""An imported sample as Inspect's record of one."""

from collections.abc import Iterator
from typing import Any

from inspect_ai.event import Event, InfoEvent, SpanBeginEvent, SpanEndEvent
from inspect_ai.log import EvalSample
from inspect_ai.model import ContentReasoning, ModelOutput

from anchor_evals.asking.faults import rejections_entry
from anchor_evals.asking.replies import store_entry
from anchor_evals.asking.turns import as_message, words_and_calls
from anchor_evals.problems.carried import REPLY_COLUMNS_KEY
from anchor_evals.problems.problem import Scalar
from anchor_evals.problems.samples import sample_metadata
from anchor_evals.text.markdown import as_block
from anchor_evals.transcripts.layout import ImportedSample
from anchor_evals.transcripts.replies import ImportedReply


def stored_parts(sample: ImportedSample) -> dict[str, Any]:
    """The fields of its `EvalSample` that scores and rows are made from."""
    shared, own_columns = _carried_columns(sample)
    errors = {branch: imported.error for branch, imported in sample.replies.items() if imported.error}
    plan = sample.plan.model_copy(update={"failed": sample.plan.failed | dict.fromkeys(errors, "rejected")})
    entries = [plan.store_entry()]
    for branch, imported in sample.replies.items():
        if branch not in errors:
            entries.append(store_entry(branch, imported.reply))
    if errors:
        entries.append(rejections_entry(errors))
    if own_columns:
        entries.append((REPLY_COLUMNS_KEY, own_columns))
    metadata = sample_metadata(sample.problem.model_copy(update={"carried": shared}))
    return {"id": sample.problem.id, "epoch": sample.epoch, "metadata": metadata, "store": dict(entries)}


def eval_sample(model: str, sample: ImportedSample) -> EvalSample:
    """Not yet scored. Its conversation is that of its first branch."""
    shown = next(iter(sample.replies.values())).reply
    output = ModelOutput.from_content(model, shown.text, "max_tokens" if shown.cut_off else "unknown")
    if shown.thinking:
        output.message.content = [ContentReasoning(reasoning=shown.thinking), *output.message.content_list]
    return EvalSample(
        **stored_parts(sample),
        input=sample.problem.question,
        target=sample.problem.answer,
        messages=[*map(as_message, shown.prompt), output.message],
        output=output,
        events=[event for name, reply in sample.replies.items() for event in _events(sample, name, reply)],
    )


def _carried_columns(sample: ImportedSample) -> tuple[dict[str, Scalar], dict[str, dict[str, Scalar]]]:
    """The columns on which all the replies agree, and by branch the others."""
    first, *others = (imported.carried for imported in sample.replies.values())
    shared = {name: value for name, value in first.items() if all(row.get(name) == value for row in others)}
    by_branch = {}
    for branch, imported in sample.replies.items():
        if own := {name: value for name, value in imported.carried.items() if name not in shared}:
            by_branch[branch] = own
    return shared, by_branch


def _events(sample: ImportedSample, branch: str, imported: ImportedReply) -> Iterator[Event]:
    """A span for `inspect view`. It holds no model event, since no model was called."""
    reply = imported.reply
    parts = [(turn.role.capitalize(), words_and_calls(turn)) for turn in reply.prompt]
    if reply.thinking:
        parts.append(("Thinking", reply.thinking))
    parts.append(("Error", imported.error) if imported.error else ("Reply", reply.text))
    sections = [] if reply.prompt else ["**The prompt was not in the imported file.**"]
    sections += [f"**{title}**\n\n{as_block(text)}" for title, text in parts]
    name, kind = sample.plan.span(branch)
    yield SpanBeginEvent(id=branch, span_id=branch, name=name, type=kind)
    yield InfoEvent(span_id=branch, source="imported", data="\n\n".join(sections))
    yield SpanEndEvent(id=branch, span_id=branch)
