"""int8 stays close to float32, and gives a request the same bits in any batch."""

import random

import pytest
import torch
from local.tiny_models import FUSED, SMOL, reference_model, reference_stream, tiny_model

from anchor_evals.core.errors import InputError
from anchor_evals.engine.cpu import blocks, int8, int8_kernels
from anchor_evals.engine.cpu.float32 import has_onednn
from anchor_evals.engine.engine import Engine

pytestmark = pytest.mark.slow

PROMPTS = [random.Random(seed).choices(range(256), k=5 + 23 * seed) for seed in range(5)]


def error(found, expected):
    return float(((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max())


@pytest.mark.parametrize(
    ("architecture", "shape"),
    [
        *((kind, {}) for kind in sorted(int8.KINDS)),
        *((kind, FUSED) for kind in sorted(blocks.KINDS)),
        ("llama", {"hidden_size": 40, "intermediate_size": 50}),
        ("gemma", {"tie_word_embeddings": True}),
    ],
)
def test_every_kind_stays_close_to_float32(tmp_path, architecture, shape):
    folder = tiny_model(tmp_path, architecture, initializer_range=0.1, **shape)
    engine = Engine.load(folder, dtype="int8")
    ids = engine.generate(PROMPTS[1], max_tokens=4).result(60).token_ids
    read = engine.read_stream(ids, range(len(ids)), [0, 1, 2]).result(60)
    assert (engine.dtype, read.dtype) == ("int8", torch.float32)
    assert 1e-4 < error(read, reference_stream(reference_model(folder), ids)) < 0.15


def test_int8_is_an_engine_of_its_own_and_never_the_default(tmp_path):
    folder = tiny_model(tmp_path)
    dtypes = [Engine.load(folder, dtype=dtype, device="cpu").dtype for dtype in ("int8", None, "auto")]
    assert dtypes == ["int8", "float32", "float32"]


@pytest.mark.parametrize(("architecture", "shape"), [("llama", {}), ("qwen3", FUSED), ("gemma2", {})])
def test_a_request_has_the_same_bits_alone_and_in_a_crowd(tmp_path, architecture, shape):
    def run(engine, prompts):
        futures = [engine.generate(prompt, max_tokens=24, logprobs=2) for prompt in prompts]
        replies = [future.result(60) for future in futures]
        reads = [engine.read_stream(reply.token_ids, [2, len(reply.token_ids) - 1], [2]) for reply in replies]
        return [(reply, read.result(60).tolist()) for reply, read in zip(replies, reads, strict=True)]

    roomy, crowded = (
        Engine.load(tiny_model(tmp_path / str(size), architecture, **shape), dtype="int8", cache_tokens=size)
        for size in (2000, 250)
    )
    alone = [run(roomy, [prompt])[0] for prompt in PROMPTS]
    assert run(crowded, PROMPTS) == alone


def test_smollm2_answers():
    engine = Engine.load(SMOL, dtype="int8")
    prompt = engine.chat_ids([{"role": "user", "content": "What is the capital of France?"}])
    assert "Paris" in engine.generate(prompt, max_tokens=10).result(60).text


@pytest.mark.parametrize("kernel", [int8_kernels.onednn, int8_kernels.fbgemm, int8_kernels.as_floats])
def test_outliers_and_the_largest_products_come_out_right(monkeypatch, kernel):
    if kernel is not int8_kernels.as_floats and not has_onednn():
        pytest.skip("It needs an x86 processor.")
    generator = torch.Generator().manual_seed(0)
    weight, inputs = torch.randn(64, 1024, generator=generator), torch.randn(8, 1024, generator=generator)
    # Rounded as it stands, all but this channel would become 0 or 1.
    inputs[:, 7], weight[:, 7] = 150, 0
    by_default = int8.Int8Linear([weight])(inputs)
    monkeypatch.setattr(int8, "best_kernel", lambda: kernel)
    assert torch.equal(int8.Int8Linear([weight])(inputs), by_default)
    assert error(by_default, inputs @ weight.T) < 0.08
    # The transform turns this into the largest value in every channel, where 16-bit sums would clip.
    spike = torch.eye(1, 1024)
    assert float(int8.Int8Linear([spike], torch.ones(1))(spike)) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("mixtral", {"dtype": "int8"}, "not known to suit mixtral"),
        ("llama", {"dtype": "int8", "device": "cuda"}, "CPU only"),
        ("llama", {"dtype": "int4"}, "int8"),
    ],
)
def test_refusals(tmp_path, architecture, options, message):
    with pytest.raises(InputError, match=message):
        Engine.load(tiny_model(tmp_path, architecture), **options)
