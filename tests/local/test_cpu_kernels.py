"""The CPU's compiled kernels, against the same sums in float64."""

from array import array

import numpy as np
import pytest
import torch
from scipy.linalg import hadamard

from anchor_evals.engine.attention import KeyValues, Scoring, Span
from anchor_evals.engine.cpu import steps
from anchor_evals.engine.cpu.attention import CpuPass

pytestmark = pytest.mark.slow

LENGTH, KEY_HEADS = 150, 2


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def attend(heads, passes, scoring, halves=False):
    """One row whose tokens lie scattered in the cache, computed in these passes."""
    slots = array("i", np.random.default_rng(0).permutation(400)[:LENGTH].tolist())
    cache, outputs = KeyValues(400), []
    for positions in map(list, passes):
        to_store = {index: slots[position] for index, position in enumerate(positions)}
        one_pass = CpuPass(cache, [Span(positions, slots)], to_store, halves)
        outputs.append(one_pass.attend_joined(0, heads[positions], KEY_HEADS, scoring))
    return np.concatenate(outputs)


@pytest.mark.parametrize("halves", [False, True])
@pytest.mark.parametrize("scoring", [Scoring(0.2, None, None), Scoring(3.0, None, 37), Scoring(0.5, 2.0, 5)])
def test_attention_is_right_and_has_the_same_bits_in_any_passes_on_any_threads(scoring, halves, threads):
    heads = np.random.default_rng(1).normal(size=(LENGTH, 6 + 2 * KEY_HEADS, 48)).astype(np.float32)
    heads = heads.astype(np.float16).astype(np.float32)
    queries, keys, values = torch.from_numpy(heads).double().transpose(0, 1).split([6, KEY_HEADS, KEY_HEADS])
    scores = queries @ keys.repeat_interleave(3, 0).mT * scoring.scale
    if scoring.cap:
        scores = torch.tanh(scores / scoring.cap) * scoring.cap
    age = torch.arange(LENGTH)[:, None] - torch.arange(LENGTH)
    scores[:, (age < 0) | (age >= (scoring.window or LENGTH))] = -torch.inf
    expected = (scores.softmax(-1) @ values.repeat_interleave(3, 0)).transpose(0, 1)

    threads(1)
    whole = attend(heads, [range(LENGTH)], scoring, halves)
    np.testing.assert_allclose(whole, expected, atol=5e-5)
    threads(3)
    passes = [range(7), range(7, 140), *([position] for position in range(140, LENGTH))]
    assert np.array_equal(attend(heads, passes, scoring, halves), whole)


def test_the_gate_is_right_from_far_below_zero_to_far_above():
    gates = np.linspace(-200, 200, 4096, dtype=np.float32)
    both = np.concatenate([gates, np.full_like(gates, 3)])[None]
    found = steps.prepare_gated(steps.Scaled(both, np.float32([0.5])), as_bytes=False).values[0]
    expected = torch.nn.functional.silu(torch.from_numpy(gates).double() / 2) * 1.5
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-30)


@pytest.mark.parametrize(("width", "block"), [(48, 16), (576, 64), (2048, 1024)])
def test_rounding_follows_a_rotation_and_is_to_the_nearest_level(width, block, threads):
    rows = np.random.default_rng(0).normal(size=(400, width)).astype(np.float32)
    threads(3)
    levels, scales = steps.prepare(rows, as_bytes=True)
    rotated = (rows.reshape(-1, block) @ hadamard(block)).reshape(rows.shape)
    assert np.abs(levels - 128.0 - rotated / scales[:, None]).max() < 0.501
    assert set(np.abs(levels - 128.0).max(axis=1)) == {127}


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_rounding_does_not_hide_a_number_that_is_not_finite(number):
    rows = np.ones((3, 48), np.float32)
    rows[1, 20], rows[2] = number, 0
    assert np.isfinite(steps.prepare(rows, as_bytes=True).scales).tolist() == [True, False, True]
