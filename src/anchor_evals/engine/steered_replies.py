"""What the provider adds to a steered reply: a record of the steering, or its distance from plain."""

import asyncio
import math
from dataclasses import replace
from typing import Any

from anchor_evals.engine.engine import Engine
from anchor_evals.engine.jobs import Generation
from anchor_evals.engine.steering import Steering

KL_TOKENS = 32
"""The longest reply that KL is measured along. Each token takes two rows as wide as the vocabulary."""


def steering_record(
    engine: Engine, steering: Steering, reply_start: int, generation: Generation
) -> dict[str, Any]:
    """All that a replay needs, so that a log does not depend on the probe that steered it."""
    norms = engine.residual_norms()
    return {
        "digest": steering.digest,
        "request": steering.as_request(),
        "reply_start": reply_start,
        "answer_start": generation.answer_start,
        "residual_norms": [norms[layer] for layer in steering.layers],
    }


async def kl_from_plain(engine: Engine, steering: Steering, reply_start: int, plain: Generation) -> float:
    """KL(plain ‖ steered) of the next token, in nats, as a mean along the plain model's reply."""
    # A reply to a neutral prompt marks no answer. Steering none of it would pass for doing no harm.
    if "chain" in steering.parts or "answer" in steering.parts:
        steering = replace(steering, parts=(*steering.parts, "chain", "answer"))
    ids = plain.token_ids
    steers_prompt = "prompt" in steering.parts or "pre" in steering.parts
    first = min(reply_start - 1 if steers_prompt else reply_start, len(ids) - 1)
    indices = range(first, max(len(ids) - 1, first + 1))
    futures = [
        engine.predict(ids, indices, steering=applied, reply_start=reply_start)
        for applied in (None, steering)
    ]
    before, after = await asyncio.gather(*map(asyncio.wrap_future, futures))
    kl = float((before.exp() * (before - after)).sum(-1).mean())
    if not math.isfinite(kl):
        raise FloatingPointError("The steered model's logits are not finite. Lower the steering's strength.")
    return max(kl, 0.0)
