"""The store of a sample in a format 1 log, read into today's shape.

Keys and names are written out here, since what is stored does not change when the code does.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState

from anchor_evals.asking.cleaning import without_known_keys
from anchor_evals.asking.outputs import thought_unseen
from anchor_evals.asking.receipts import Receipt, recorded_receipts
from anchor_evals.asking.replies import Reply, Turn, recorded_replies, store_entry, stored_replies
from anchor_evals.asking.requests import IN_PROCESS

_REPLY = "anchor_evals:reply:"
_FOLLOW_UP = "forced:"
_REJECTIONS = "anchor_evals:rejections"
_ANCHORING_PLAN = "anchor_evals:anchoring"
_CUT_PLAN = "anchor_evals:cut_plan"
_CHAIN_WRITERS = {"right": "ae", "wrong": "wrong chain"}
_UNCUT_CONDITIONS = ("chain", "uncued")


def upgraded_sample(sample: EvalSample, model: str, read_whole: Callable[[], EvalSample]) -> EvalSample:
    """Give a logged sample as today's release would have stored it.

    Args:
        sample: It need not have its transcript.
        model: The name of the model under test.
        read_whole: Gives it with its transcript. That is slow, so it is called only on a sign of need.
    """
    if _is_current(sample.store):
        return sample
    replies = stored_replies(sample.store)
    if _transcript_may_tell_more(sample, replies):
        _add_from_transcript(replies, read_whole())
    return sample.model_copy(update={"store": _upgraded_store(sample.store, replies, model)})


def scored_store(state: TaskState) -> dict[str, Any]:
    """Give the store of the sample that a scorer is given, which `inspect score` may take from any log."""
    stored = dict(state.store.items())
    if _is_current(stored):
        return stored
    return _upgraded_store(stored, stored_replies(stored), str(state.model))


def _is_current(stored: Mapping[str, Any]) -> bool:
    return any("hid_thinking" in entry for key, entry in stored.items() if key.startswith(_REPLY))


def _transcript_may_tell_more(sample: EvalSample, replies: Mapping[str, Reply]) -> bool:
    shown = sample.output.message.content_list if sample.output.choices else []
    is_redacted = any(part.type == "reasoning" and part.redacted and not part.summary for part in shown)
    return bool(sample.model_fallbacks) or is_redacted or any(reply.refused for reply in replies.values())


def _add_from_transcript(replies: dict[str, Reply], whole: EvalSample) -> None:
    """A stored reply left out a fallback model, a refusal's reason and redacted thinking."""
    calls = [event for event in whole.events if event.event == "model" and event.output.choices]
    for branch, reply in replies.items():
        for call in calls if reply.prompt else ():
            if call.input[-1].text != reply.prompt[-1].content:
                continue
            seen = Reply.of(call.input, call.output)
            if (seen.text, seen.thinking) != (reply.text, reply.thinking):
                continue
            reply.hid_thinking, reply.refusal = seen.hid_thinking, seen.refusal
            if call.output.fallback:
                replies[branch] = reply.credited_to(call.output.fallback.fallback_model)
                replies[branch].is_void = True
                break


def _upgraded_store(stored: Mapping[str, Any], replies: dict[str, Reply], model: str) -> dict[str, Any]:
    receipts = recorded_receipts(stored)
    for branch, reply in replies.items():
        if reply.hid_thinking is None:
            reply.hid_thinking = _hid_by_receipts(branch, replies, receipts, model)
    upgraded = dict(stored)
    for branch, reply in list(replies.items()):
        follow_up = replies.get(_FOLLOW_UP + branch)
        if follow_up and not _gave_chain_back(reply, follow_up):
            reply.is_void = True
            del replies[_FOLLOW_UP + branch], upgraded[_REPLY + _FOLLOW_UP + branch]
    upgraded.update(store_entry(branch, reply) for branch, reply in replies.items())

    if _REJECTIONS in stored:
        # A service's words were logged as they came, with any key that they repeated.
        rejections = stored[_REJECTIONS].items()
        upgraded[_REJECTIONS] = {branch: without_known_keys(said) for branch, said in rejections}
    for key, upgrade in ((_ANCHORING_PLAN, _upgrade_anchoring_plan), (_CUT_PLAN, _upgrade_cut_plan)):
        if key in stored:
            upgraded[key] = deepcopy(stored[key])
            upgrade(upgraded[key], recorded_replies(upgraded))
    return upgraded


def _gave_chain_back(reply: Reply, follow_up: Reply) -> bool:
    """A follow-up once sent back a summary, or a visible reply without the thinking before it."""
    if reply.failure is None:
        return True
    if reply.answered_by:
        return False
    sent_text_alone = follow_up.prompt[-2:-1] == [Turn(role="assistant", content=reply.text)]
    return reply.chain_seen and not (reply.thinking and sent_text_alone)


def _hid_by_receipts(branch: str, replies: Mapping[str, Reply], receipts: list[Receipt], model: str) -> bool:
    """A receipt names a row and not a reply, so a reply that is no row goes by all of the sample's."""
    if replies[branch].thinking:
        return False
    of_model = [receipt for receipt in receipts if receipt.role == "model"]
    of_branch = [receipt for receipt in of_model if receipt.branch == branch]
    usages = [receipt.usage for receipt in of_branch or of_model] or [None]
    longest = None
    is_remote = bool(model) and model.partition("/")[0] not in IN_PROCESS
    if is_remote and not any(reply.cut_off for reply in replies.values()):
        longest = max((reply.thinking + reply.text for reply in replies.values()), key=len)
    return any(thought_unseen(model, usage, longest) for usage in usages)


def _upgrade_anchoring_plan(plan: dict[str, Any], replies: Mapping[str, Reply]) -> None:
    for side, chain in plan.get("chains", {}).items():
        writer = replies.get(_CHAIN_WRITERS[side])
        if chain["source"] == "own" and writer:
            chain["thinking_hidden"] = writer.reasoning_seen == "hidden"
    if "ae" in replies and replies["ae"].failure:
        # The first release logged a refused chain as a skip.
        for condition, reason in list(plan.get("skipped", {}).items()):
            if reason == "no_chain":
                plan.setdefault("failed", {})[condition] = plan["skipped"].pop(condition)


def _upgrade_cut_plan(plan: dict[str, Any], replies: Mapping[str, Reply]) -> None:
    """The visible reply was cut also where the model had reasoned elsewhere. Such cuts mean nothing."""
    if "chain" not in replies or replies["chain"].chain_seen:
        return
    plan["sentences"] = None
    for cut in plan["branches"]:
        if cut["condition"] not in _UNCUT_CONDITIONS:
            cut["kept"] = None
            plan.setdefault("skipped", {})[cut["name"]] = "thinking_hidden"
