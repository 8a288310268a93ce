"""Steered tokens and vectors equal those of a hook on an unbatched pass, which shares no code with ours."""

import random
import threading
from functools import cache

import numpy as np
import pytest
import torch
from local.tiny_models import FUSED, reference_model, reference_tokens, tiny_model, tiny_tokenizer

from anchor_evals.core.errors import InputError
from anchor_evals.engine.chat import Chat
from anchor_evals.engine.engine import _ORDINARY_TEXT, Engine
from anchor_evals.engine.steered import SteeredTokens
from anchor_evals.engine.steering import Steering

pytestmark = pytest.mark.slow

PROMPT = random.Random(1).choices(range(256), k=30)
DIRECTION = np.random.default_rng(0).normal(size=32) * 7
TOKENIZER = tiny_tokenizer()
LENGTH = 14
# Many marks, so that a random model soon writes one.
MARKS = "abcdefghijklmnop"


def hooked_pass(model, ids, change=lambda layer, stream: stream):
    """The logits, and [layers, tokens, width] after the change."""
    seen = []

    def hook(module, inputs, output):
        seen.append(change(len(seen), output[0]))
        return seen[-1][None]

    hooks = [block.register_forward_hook(hook) for block in model.model.layers]
    with torch.no_grad():
        logits = model(torch.tensor([ids]), use_cache=False).logits[0]
    for handle in hooks:
        handle.remove()
    return logits, torch.stack(seen)


@cache
def norms(model):
    stream = hooked_pass(model, TOKENIZER.encode(_ORDINARY_TEXT))[1]
    return [float(f"{layer.norm(dim=-1).median():.3g}") for layer in stream]


def parts_of(ids):
    parts = ["prompt"] * len(PROMPT)
    for token in ids[len(PROMPT) :]:
        is_answer = parts[-1] == "answer" or TOKENIZER.decode([token]).lower() in list(MARKS)
        parts.append("answer" if is_answer else "chain")
    return parts


def steered_pass(model, ids, layers, parts, strength=0.0, ablate=False):
    unit = torch.tensor(DIRECTION / np.linalg.norm(DIRECTION), dtype=torch.float32)
    chosen = torch.tensor([part in parts for part in parts_of(ids)])
    chosen[len(PROMPT) - 1] |= "pre" in parts
    norm = norms(model)

    def change(layer, stream):
        kept = stream @ (torch.eye(32) - torch.outer(unit, unit)) if ablate else stream
        return torch.where(chosen[:, None] & (layer in layers), kept + strength * norm[layer] * unit, stream)

    return hooked_pass(model, ids, change)


def steered_tokens(model, **settings):
    ids = list(PROMPT)
    while len(ids) < len(PROMPT) + LENGTH and ids[-1] != TOKENIZER.eos_token_id:
        ids.append(int(steered_pass(model, ids, **settings)[0][-1].argmax()))
    return ids


SETTINGS = [
    {"layers": [1], "strength": 0.8, "parts": ["prompt", "chain", "answer"]},
    {"layers": [1], "strength": -0.8, "parts": ["prompt", "chain", "answer"]},
    {"layers": [0, 2], "strength": 0.6, "parts": ["prompt"]},
    {"layers": [0, 1], "strength": 1.5, "parts": ["pre"]},
    {"layers": [1], "strength": 0.8, "parts": ["chain"]},
    {"layers": [1], "strength": 0.8, "parts": ["answer"]},
    {"layers": [0, 1, 2], "ablate": True, "parts": ["prompt", "chain", "answer"]},
    {"layers": [0, 1], "ablate": True, "strength": 0.5, "parts": ["chain", "answer"]},
]


def steering(**settings):
    return Steering(DIRECTION, answer_marks=list(MARKS), **settings)


def at_once(engine, steerings, prompt=PROMPT):
    """Replies to requests that are all there before the first pass."""
    engine.residual_norms()
    lock, engine._lock = engine._lock, threading.RLock()
    with lock, engine._lock:
        futures = [engine.generate(prompt, max_tokens=LENGTH, steering=each) for each in steerings]
    return [future.result(60) for future in futures]


@pytest.mark.parametrize(
    ("architecture", "shape", "cache_tokens"),
    [("llama", {}, None), ("llama", FUSED, None), ("gemma2", {}, 90), ("olmo", {}, None)],
    ids=["batched", "fused", "crowded", "one at a time"],
)
def test_steered_and_plain_rows_with_one_prompt(tmp_path, architecture, shape, cache_tokens):
    folder = tiny_model(tmp_path, architecture, max_position_embeddings=600, **shape)
    reference, engine = reference_model(folder), Engine.load(folder, cache_tokens=cache_tokens)
    if cache_tokens:  # Measuring the norms would enlarge the cache.
        engine._stream.median_norms = norms(reference)
    steerings = [steering(**settings) for settings in SETTINGS]
    first, *replies, idle, last = at_once(engine, [None, *steerings, steering(layers=[1]), None])
    plain = reference_tokens(reference, PROMPT, LENGTH)
    assert first.token_ids == idle.token_ids == last.token_ids == plain
    assert len({tuple(reply.token_ids) for reply in [first, *replies]}) >= len(SETTINGS)
    assert sum(reply.answer_start is not None for reply in replies) >= 3
    for settings, each, reply in zip(SETTINGS, steerings, replies, strict=True):
        ids = reply.token_ids
        assert ids == steered_tokens(reference, **settings)
        assert reply.answer_start == (parts_of(ids).index("answer") if "answer" in parts_of(ids) else None)
        indices = [0, len(PROMPT) - 1, len(PROMPT), len(ids) - 1]
        options = {"steering": each, "reply_start": len(PROMPT)}
        steered = engine.read_stream(ids, indices, [0, 1, 2], **options)
        unsteered = engine.read_stream(ids, indices, [0, 1, 2])
        predicted = engine.predict(ids, indices, **options)
        logits, stream = steered_pass(reference, ids, **settings)
        for read, expected in [(steered, stream), (unsteered, hooked_pass(reference, ids)[1])]:
            expected = expected[:, indices]
            assert ((read.result(60) - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 1e-4
        assert torch.allclose(predicted.result(60), logits[indices].log_softmax(-1), atol=1e-3)


def test_rows_share_passes_and_all_that_no_steering_has_touched(tmp_path):
    model, passes = reference_model(tiny_model(tmp_path, "llama")), []
    engine = Engine(model, TOKENIZER)
    engine.residual_norms()
    model.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: passes.append(inputs[0].numel()))
    everywhere, in_chain = steering(**SETTINGS[0]), steering(**SETTINGS[4])
    at_once(engine, [None, in_chain, everywhere, steering(**SETTINGS[0])])
    # The prompt once plain and once steered. Each of the other two rows wants the logits of its last token.
    assert passes[0] == 2 * len(PROMPT) + 2
    assert len(passes) <= LENGTH


@pytest.mark.parametrize(
    ("prompt", "reply", "chain"),
    [
        ("Answer: 1?", "We add.\n**ANSWER:** B", "We add.\n**ANSWER"),
        ("Hi", "So the answer is 4, and the answer is 5", "So the answer i"),
        ("Hi", "<think>The answer is 4.</think>Yes", "<think>The answer is 4."),
        ("Hi<think>\n", "The answer is 4.</think>Yes", "The answer is 4."),
        ("Hi<think>\n", "The answer is 4.", None),
        ("Hi", "We add", None),
    ],
)
def test_where_the_answer_starts(prompt, reply, chain):
    start, ids = len(TOKENIZER.encode(prompt)), TOKENIZER.encode(prompt + reply)
    at_the_end, on_the_way = (
        SteeredTokens(Steering(DIRECTION, [0], 1, parts=["chain"]), Chat(TOKENIZER), start, None)
        for _ in "ab"
    )
    steered = [token for at, token in enumerate(ids) if on_the_way.covers(ids[: at + 1], at)]
    assert TOKENIZER.decode(steered) == (chain or reply)
    assert at_the_end.answer_start(ids) == (start + len(steered) if chain else None)


def test_a_steering_called_on_activations_projects_out_and_then_adds():
    changed = Steering([0, 2], [0], strength=0.5, ablate=True)(torch.tensor([[[3.0, 4.0], [1.0, -9.0]]]), 10)
    assert changed.tolist() == [[[3, 5], [1, 5]]]


def test_a_request_gives_back_the_same_steering_and_any_change_another():
    one = steering(layers=[2, 1], strength=1)
    assert Steering.from_request(one.as_request()) == one == steering(layers=(1, 2), strength=1.0)
    changes = [{"direction": list(-DIRECTION)}, {"layers": 1}, {"strength": 2}, {"ablate": True}]
    changes += [{"parts": "chain"}, {"answer_marks": ["so"]}]
    assert len({one, *(Steering.from_request(one.as_request() | change) for change in changes)}) == 7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"direction": [0] * 32}, "not all of them 0"),
        ({"direction": [float("nan")] * 32}, "finite"),
        ({"direction": "probe/"}, "list of numbers"),
        ({"direction": [1, 2]}, "2 numbers, and .* is 32 wide"),
        ({"layers": [3]}, "0 to 2"),
        ({"layers": [-1]}, "from 0"),
        ({"strength": "high"}, "must be a number"),
        ({"ablate": "no"}, "true or false"),
        ({"parts": ["reply"]}, "prompt, pre, chain, answer"),
        ({"strenght": 1}, "strength"),
    ],
)
def test_bad_steerings(tmp_path, change, message):
    engine = Engine.load(tiny_model(tmp_path))
    request = steering(layers=[1]).as_request() | change
    with pytest.raises(InputError, match=message):
        engine.generate(PROMPT, max_tokens=1, steering=Steering.from_request(request))
