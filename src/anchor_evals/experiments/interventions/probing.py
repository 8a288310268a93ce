"""A saved probe, read at each cut of the chain as the model wrote it."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from anchor_evals.asking.replies import Reply
from anchor_evals.capture.traces import trace_reply
from anchor_evals.core.errors import InputError
from anchor_evals.engine.steering import Steering
from anchor_evals.experiments.interventions.chains import OwnChain
from anchor_evals.experiments.interventions.plan import CutPlan
from anchor_evals.probes.saved import Probe
from anchor_evals.probes.targets import find_target
from anchor_evals.problems.problem import Problem

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine
    from anchor_evals.engine.jobs import Site

_PROBED = ("no_chain", "early", "whole_chain")


def check_probe(probe: Probe, conditions: Sequence[str], cue: str | None) -> None:
    """Refuse a run in which the probe would never be read."""
    if "early" not in conditions:
        raise InputError("A probe is read at the cuts of `early`. Add early to conditions.")
    if cue is None and find_target(probe.card.target).names_the_cue:
        raise InputError(f"A `{probe.card.target}` probe reads which option was cued. Add cue=expert.")


async def read_probe(
    probe: Probe,
    engine: "Engine",
    problem: Problem,
    plan: CutPlan,
    reply: Reply,
    chain: OwnChain,
    answer: str,
) -> None:
    """Note the probe's probability on each early cut. A problem that it was trained on gets none."""
    card, target = probe.card, find_target(probe.card.target)
    if target.classes:
        wanted, meaning = card.classes[-1], card.classes[-1]
    elif target.names_the_cue:
        wanted, meaning = plan.cued or "", "the cued option"
    else:
        wanted, meaning = answer, "the chain's answer"
    plan.probe = f"{meaning} ({card.target} probe, layer {card.layer}, trained at {card.position})"
    if wanted not in card.classes or probe.has_seen(problem):
        return
    cuts = [cut for cut in plan.branches if cut.condition in _PROBED]
    indices = [_last_token(engine, reply, chain.text(cut.kept or 0).rstrip()) for cut in cuts]
    read = engine.read_stream(
        reply.token_ids or [],
        indices,
        [card.layer],
        cast("Site", card.site),
        steering=Steering.from_request(reply.steering["request"]) if reply.steering else None,
        reply_start=reply.prompt_length,
    )
    scores = probe.predict_proba((await asyncio.wrap_future(read))[0].numpy())
    for cut, score in zip(cuts, scores[:, card.classes.index(wanted)], strict=True):
        cut.probe_probability = float(score)


def _last_token(engine: "Engine", reply: Reply, kept: str) -> int:
    """Of the kept text, or of the prompt where nothing is kept."""
    assert reply.token_ids and reply.prompt_length
    trace = trace_reply(
        engine, reply.token_ids, reply.prompt_length, ["end"], lambda text: text.index(kept) + len(kept)
    )
    return trace.token_indices["end"]
