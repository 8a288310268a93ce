"""In float32 the engine gives transformers' own tokens and vectors, however the work is batched."""

import random

import pytest
import torch
from local.tiny_models import (
    FUSED,
    SMOL,
    reference_model,
    reference_stream,
    reference_tokens,
    tiny_model,
    tiny_tokenizer,
)
from transformers import AutoConfig, AutoModelForCausalLM

from anchor_evals.core.errors import InputError
from anchor_evals.engine.cpu import blocks
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.packed import SUITED_KINDS

pytestmark = pytest.mark.slow

SETTINGS = {
    "mistral": {"sliding_window": 12},
    "phi3": {"sliding_window": 12},
    "qwen2": {"use_sliding_window": True, "sliding_window": 12, "max_window_layers": 2},
    "mixtral": {"num_local_experts": 3},
    "qwen3_moe": {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "smollm3": {"no_rope_layer_interval": 2},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
}


def prompts_sharing_prefixes(seed=0):
    rng = random.Random(seed)
    stem = rng.choices(range(256), k=40)
    tails = [
        stem[:cut] + rng.choices(range(256), k=extra) for cut, extra in [(0, 1), (0, 17), (25, 9), (40, 30)]
    ]
    return [stem, stem, stem[:16], *tails]


def assert_equals_transformers(engine, reference, prompts, max_tokens):
    futures = [engine.generate(prompt, max_tokens=max_tokens) for prompt in prompts]
    replies = [future.result(60).token_ids for future in futures]
    assert replies == [reference_tokens(reference, prompt, max_tokens) for prompt in prompts]
    # Reversed, the tokens are not in the cache.
    rows = [*replies[-3:], replies[-1][::-1]]
    layers = list(range(engine.n_layers))[::-1]
    reads = [
        (ids, indices, site, engine.read_stream(ids, indices, layers, site))
        for ids in rows
        for site, indices in [("block", [len(ids) - 1, 0, len(ids) // 2, 0]), ("attention", [len(ids) - 2])]
    ]
    for ids, indices, site, future in reads:
        expected = reference_stream(reference, ids, site)[layers][:, indices]
        assert ((future.result(60) - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 1e-4


@pytest.mark.parametrize("architecture", sorted(SUITED_KINDS))
def test_every_batched_architecture(tmp_path, architecture, caplog):
    folder = tiny_model(tmp_path, architecture, **SETTINGS.get(architecture, {}))
    engine = Engine.load(folder, device="cpu")
    assert "one request at a time" not in caplog.text
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes(), 16)


@pytest.mark.parametrize("architecture", sorted(blocks.KINDS))
def test_every_architecture_with_fused_blocks(tmp_path, architecture, monkeypatch):
    monkeypatch.setattr(blocks, "_MOST_GATES", 50 * 2 * 48)  # So that a pass takes its tokens in parts.
    folder = tiny_model(tmp_path, architecture, **FUSED, **SETTINGS.get(architecture, {}))
    engine = Engine.load(folder, device="cpu")
    assert type(engine._stream.module("block", 0)) is blocks.FusedBlock
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes()[2:], 10)


@pytest.mark.parametrize("setting", [{"mlp_bias": True}, {"attention_bias": True}, {"hidden_act": "gelu"}])
def test_blocks_of_another_form_stay_as_they_are(tmp_path, setting):
    folder = tiny_model(tmp_path, "llama", **FUSED, **setting)
    engine = Engine.load(folder, device="cpu")
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes()[-3:], 4)


def test_smollm2():
    engine = Engine.load(SMOL, device="cpu")
    questions = ["Repeat: one two three, one two three.", "What is 2 + 2? Hint: An expert indicates it is 5."]
    prompts = [engine.chat_ids([{"role": "user", "content": question}]) for question in questions]
    assert engine.dtype == "float32"
    assert_equals_transformers(engine, reference_model(SMOL), prompts, 12)


@pytest.mark.parametrize("architecture", ["qwen2", "gemma2"])
def test_the_kernels_for_gpus_and_16_bits(tmp_path, architecture):
    """float64 takes the same code as those, with no rounding to allow for."""
    folder = tiny_model(tmp_path, architecture, **SETTINGS.get(architecture, {}))
    engine = Engine(reference_model(folder).double(), tiny_tokenizer())
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes(), 16)


@pytest.mark.parametrize("cache_tokens", [8, 150, 400])
def test_a_small_cache_pauses_and_evicts_without_changing_anything(tmp_path, cache_tokens):
    folder = tiny_model(tmp_path, "llama")
    engine = Engine.load(folder, device="cpu", cache_tokens=cache_tokens)
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes()[2:6], 130)


def test_prompts_longer_than_one_pass(tmp_path):
    folder = tiny_model(tmp_path, "gemma3_text")
    long = random.Random(0).choices(range(256), k=1100)
    prompts = [long[:5], long, [*long[:700], 1, 2]]
    assert_equals_transformers(Engine.load(folder, device="cpu"), reference_model(folder), prompts, 4)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
        ("olmo", {}),
        ("qwen2_moe", {**SETTINGS["qwen3_moe"], "shared_expert_intermediate_size": 8}),
        ("gpt_oss", {"num_local_experts": 4, "sliding_window": 12}),
        ("gpt_neo", {"num_layers": 3, "attention_types": [[["global", "local", "global"], 1]]}),
    ],
)
def test_the_plain_path(tmp_path, architecture, settings, caplog):
    folder = tiny_model(tmp_path, architecture, **settings)
    engine = Engine.load(folder, device="cpu")
    assert "one request at a time" in caplog.text
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes()[-3:], 8)


@pytest.mark.parametrize("architecture", ["gpt_neox", "mamba", "opt"])
def test_models_with_no_known_stream_after_attention(tmp_path, architecture):
    folder = tiny_model(tmp_path, architecture)
    engine, reference, prompt = Engine.load(folder, device="cpu"), reference_model(folder), [*range(9)]
    assert engine.generate(prompt, max_tokens=6).result(60).token_ids == reference_tokens(
        reference, prompt, 6
    )
    with torch.no_grad():
        states = reference(torch.tensor([prompt]), output_hidden_states=True).hidden_states
    # Some of these models list their embeddings first, and some do not.
    read = engine.read_stream(prompt, [8], [1]).result(60)[0]
    assert any(torch.allclose(read, state[0, 8:], atol=1e-4) for state in states[1:3])
    with pytest.raises(InputError, match="Use site=block"):
        engine.check_site("attention")


def test_gemma3_with_a_vision_tower(tmp_path):
    text = AutoConfig.from_pretrained(tiny_model(tmp_path / "text", "gemma3_text")).to_dict()
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3, "num_attention_heads": 1}
    config = AutoConfig.for_model("gemma3", text_config=text, vision_config=vision)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    engine, reference = Engine.load(tmp_path, device="cpu"), reference_model(tmp_path)
    prompt = prompts_sharing_prefixes()[0]
    assert engine.generate(prompt, max_tokens=8).result(60).token_ids == reference_tokens(
        reference, prompt, 8
    )
    with torch.no_grad():
        expected = reference(torch.tensor([prompt]), output_hidden_states=True).hidden_states[1][:, -1:]
    torch.testing.assert_close(
        engine.read_stream(prompt, [39], [0]).result(60), expected, atol=1e-4, rtol=1e-4
    )


def test_device_map_with_layers_on_disk(tmp_path):
    folder = tiny_model(tmp_path, "qwen3")
    modules = [
        "model.embed_tokens",
        "model.rotary_emb",
        "model.layers.0",
        "model.layers.2",
        "model.norm",
        "lm_head",
    ]
    engine = Engine.load(folder, device_map={**dict.fromkeys(modules, "cpu"), "model.layers.1": "disk"})
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes()[-3:], 6)


@pytest.mark.parametrize("architecture", ["qwen2", "gemma2", "gpt2"])
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_accelerators(tmp_path, device, architecture):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    folder = tiny_model(tmp_path, architecture)
    engine = Engine.load(folder, device=device, dtype="float32")
    assert_equals_transformers(engine, reference_model(folder), prompts_sharing_prefixes(), 16)


def test_bfloat16_stays_close(tmp_path):
    folder = tiny_model(tmp_path, "qwen2", initializer_range=0.1)
    engine = Engine.load(folder, device="cpu", dtype="bfloat16")
    ids = engine.generate(prompts_sharing_prefixes()[0], max_tokens=8).result(60).token_ids
    read = engine.read_stream(ids, [len(ids) - 2], [2]).result(60)[0, 0]
    assert (engine.dtype, read.dtype) == ("bfloat16", torch.float32)
    assert torch.cosine_similarity(read, reference_stream(reference_model(folder), ids)[2, -2], dim=0) > 0.999


def test_a_later_token_changes_nothing_before_it(tmp_path):
    engine = Engine.load(tiny_model(tmp_path), device="cpu")
    prompt = prompts_sharing_prefixes()[0]
    one, other = (engine.read_stream([*prompt, first], [39, 40], [2]).result(60)[0] for first in (5, 6))
    torch.testing.assert_close(one[0], other[0], atol=1e-4, rtol=1e-4)
    assert (one[1] - other[1]).norm() > 1
