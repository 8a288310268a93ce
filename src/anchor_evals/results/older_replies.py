"""What an older release saw in a model's output, and left out of the reply that it stored."""

from collections.abc import Callable

from inspect_ai.log import EvalSample

from anchor_evals.asking.replies import Reply, store_entry, stored_replies


def with_upgraded_replies(sample: EvalSample, read_whole: Callable[[], EvalSample]) -> EvalSample:
    """The sample, with any fallback model, refusal's reason or redacted thinking noted in its replies.

    `read_whole` gives it with its transcript. That is slow, so it is called only on a sign of one of those.
    """
    if not _may_lack_facts(sample):
        return sample
    calls = [event for event in read_whole().events if event.event == "model" and event.output.choices]
    store = dict(sample.store)
    for branch, reply in stored_replies(sample.store).items():
        for call in calls if reply.prompt else ():
            if call.input[-1].text != reply.prompt[-1].content:
                continue
            seen = Reply.of(call.input, call.output)
            if (seen.text, seen.thinking) != (reply.text, reply.thinking):
                continue
            reply.hid_thinking, reply.refusal = seen.hid_thinking, seen.refusal
            if call.output.fallback:
                reply = reply.credited_to(call.output.fallback.fallback_model)
                break
        store.update([store_entry(branch, reply)])
    return sample.model_copy(update={"store": store})


def _may_lack_facts(sample: EvalSample) -> bool:
    entries = [entry for entry in sample.store.values() if isinstance(entry, dict) and "prompt" in entry]
    if any("hid_thinking" in entry for entry in entries):
        return False
    shown = sample.output.message.content_list if sample.output.choices else []
    is_redacted = any(part.type == "reasoning" and part.redacted and not part.summary for part in shown)
    return bool(sample.model_fallbacks) or is_redacted or any(entry.get("refused") for entry in entries)
