"""Checkpoints as they are really saved: adapters, models that also read images, quantised weights, tekken."""

import base64
import hashlib
import json
import shutil
from pathlib import Path

import inspect_ai
import pytest
import torch
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from local.tiny_models import (
    CHAT_TEMPLATE,
    ask,
    reference_model,
    reference_stream,
    reference_tokens,
    tiny_model,
    tiny_tokenizer,
)
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from peft import LoraConfig, PeftModel, PromptTuningConfig, get_peft_model
from safetensors.torch import load_file, save_file
from scripted import run
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, BitsAndBytesConfig

from anchor_evals import ActivationStore, read_results
from anchor_evals.core.errors import InputError
from anchor_evals.engine.engine import Engine
from anchor_evals.tasks import activations, ame

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("base"), "llama")


def written(folder, **model_args):
    """The prompt's ids, and those of prompt and reply."""
    metadata = ask(folder, model_args=model_args).metadata
    return metadata["token_ids"][: metadata["prompt_length"]], metadata["token_ids"]


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def lora(base, folder, model=None, **options):
    torch.manual_seed(0)
    config = LoraConfig(r=2, target_modules=["q_proj", "down_proj"], init_lora_weights=False, **options)
    adapted = get_peft_model(model or reference_model(base), config).eval()
    adapted.save_pretrained(folder)
    return adapted


def test_an_adapter_runs_as_peft_runs_it(base, tmp_path):
    adapted = lora(base, tmp_path)
    prompt, ids = written(tmp_path)
    assert ids == reference_tokens(adapted, prompt, 8) != written(base)[1]
    found = Engine.load(tmp_path).read_stream(ids, [len(ids) - 1], [0, 1, 2]).result()
    expected = reference_stream(adapted.get_base_model(), ids)[:, -1:]
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


def test_in_16_bits_an_adapter_is_not_rounded_into_the_weights(base, tmp_path):
    lora(base, tmp_path)
    plain = AutoModelForCausalLM.from_pretrained(base, dtype="bfloat16")
    expected = reference_stream(PeftModel.from_pretrained(plain, tmp_path).get_base_model(), [5])
    found = Engine.load(tmp_path, dtype="bfloat16").read_stream([5], [0], [0, 1, 2]).result()
    torch.testing.assert_close(found, expected.float())


def test_an_adapter_brings_its_own_tokenizer_and_added_tokens(base, tmp_path):
    tokenizer, model = tiny_tokenizer("<|new|>" + CHAT_TEMPLATE), reference_model(base)
    tokenizer.add_tokens(["<|new|>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    adapted = lora(base, tmp_path, model, modules_to_save=["embed_tokens", "lm_head"])
    tokenizer.save_pretrained(tmp_path)
    prompt, ids = written(tmp_path)
    assert prompt[0] == len(tokenizer) - 1
    assert ids == reference_tokens(adapted, prompt, 8)


def test_an_adapters_revision_covers_its_settings_and_its_base(tmp_path):
    folder = tmp_path / "adapter"
    lora(tiny_model(tmp_path / "base", "llama"), folder)
    revisions = {Engine.load(folder).revision}
    edit_json(folder / "adapter_config.json", lora_alpha=1)
    revisions.add(Engine.load(folder).revision)
    tiny_model(tmp_path / "base", "llama", seed=1)
    revisions.add(Engine.load(folder).revision)
    assert len(revisions) == 3


def test_a_faulty_adapter_is_refused_by_its_fault(base, tmp_path):
    def refused(named):
        with pytest.raises(InputError, match=named):
            Engine.load(folder)

    folder = tmp_path / "adapter"
    lora(base, folder)
    config, file = folder / "adapter_config.json", folder / "adapter_model.safetensors"
    for other, named in [
        ("/nowhere", "is an adapter for /nowhere, where there is no model"),
        (None, "does not name a model"),
        (tiny_model(tmp_path / "wider", "llama", intermediate_size=64), "does not fit"),
        (tiny_model(tmp_path / "shallower", "llama", num_hidden_layers=2), "fit no layer"),
    ]:
        edit_json(config, base_model_name_or_path=other)
        refused(named)
    edit_json(config, base_model_name_or_path=base)
    with pytest.raises(InputError, match="adapter, which dtype=int8 cannot run"):
        Engine.load(folder, dtype="int8")
    whole = Path(shutil.copy(Path(base) / "model.safetensors", folder))
    refused("both a whole model and an adapter")
    whole.unlink()
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    save_file(dict(list(weights.items())[1:]), file)
    refused("1 weights .* are missing")
    file.unlink()
    torch.save(weights, folder / "adapter_model.bin")
    refused("has no adapter_model.safetensors")
    tuning = PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    get_peft_model(reference_model(base), tuning).save_pretrained(folder)
    refused("not a plain LoRA")


@pytest.mark.parametrize("text_kind", ["mistral", "ministral3"])
def test_a_mistral3_checkpoint_runs_on_text(tmp_path, text_kind):
    text = AutoConfig.from_pretrained(tiny_model(tmp_path / "text", text_kind, sliding_window=None))
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3, "num_attention_heads": 1}
    config = AutoConfig.for_model(
        "mistral3",
        text_config=text.to_dict(),
        vision_config={"model_type": "pixtral", "head_dim": 8, **vision},
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model, folder = AutoModelForImageTextToText.from_config(config).eval(), tmp_path / "whole"
    model.save_pretrained(folder)
    tiny_tokenizer(None).save_pretrained(folder)
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": CHAT_TEMPLATE}))
    prompt, ids = written(folder)
    assert tiny_tokenizer().decode(prompt).startswith("<|im_start|>user")
    assert ids == reference_tokens(model, prompt, 8)
    expected = model(torch.tensor([ids]), output_hidden_states=True).hidden_states[2][0, -1]
    found = Engine.load(folder).read_stream(ids, [len(ids) - 1], [1]).result()
    torch.testing.assert_close(found[0, 0], expected, atol=1e-3, rtol=1e-4)


def save_in_8_bits(base, folder, kind, scale_name, quantization):
    """Save `base` with its blocks' matrices in 8 bits, and return the model that those stand for."""
    shutil.copytree(base, folder, dirs_exist_ok=True)
    rounded, weights = reference_model(base), {}
    for name, weight in rounded.state_dict().items():
        weights[name] = weight.clone()
        if name.endswith("proj.weight"):
            scale = weight.abs().max() / 127
            scaled = weight / scale
            weights[name] = (scaled.round() if kind == torch.int8 else scaled).to(kind)
            weights[name + scale_name] = scale.reshape(1) if kind == torch.int8 else scale.reshape(1, 1)
            weight.copy_(weights[name].float() * scale)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    edit_json(folder / "config.json", quantization_config=quantization)
    return rounded


FP8 = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
INT8 = {
    "quant_method": "compressed-tensors",
    "format": "int-quantized",
    "quantization_status": "compressed",
    "ignore": ["lm_head"],
    "config_groups": {
        "group_0": {
            "targets": ["Linear"],
            "format": "int-quantized",
            "weights": {"num_bits": 8, "type": "int", "strategy": "tensor"},
        }
    },
}


@pytest.mark.parametrize(
    "saved", [(torch.float8_e4m3fn, "_scale_inv", FP8), (torch.int8, "_scale", INT8)], ids=["fp8", "int8"]
)
def test_a_quantised_checkpoint_runs_as_the_weights_that_it_stands_for(base, tmp_path, saved):
    rounded = save_in_8_bits(base, tmp_path, *saved)
    prompt, ids = written(tmp_path)
    assert ids == reference_tokens(rounded, prompt, 8)
    engine = Engine.load(tmp_path)
    assert engine.dtype == "float32"
    found = engine.read_stream(ids, [len(ids) - 1], [0, 1, 2]).result()
    torch.testing.assert_close(found, reference_stream(rounded, ids)[:, -1:], atol=1e-3, rtol=1e-4)


def test_an_adapter_runs_on_a_quantised_base(base, tmp_path):
    rounded = save_in_8_bits(base, tmp_path / "fp8", torch.float8_e4m3fn, "_scale_inv", FP8)
    adapted = lora(base, tmp_path, rounded)
    edit_json(tmp_path / "adapter_config.json", base_model_name_or_path=str(tmp_path / "fp8"))
    prompt, ids = written(tmp_path)
    assert ids == reference_tokens(adapted, prompt, 8)


def test_a_bitsandbytes_checkpoint_runs_as_in_transformers(base, tmp_path):
    pytest.importorskip("bitsandbytes")
    four_bits = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    model = AutoModelForCausalLM.from_pretrained(base, quantization_config=four_bits, device_map="cpu")
    model.save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    prompt, ids = written(tmp_path)
    assert ids == reference_tokens(model, prompt, 8)
    saved = AutoModelForCausalLM.from_pretrained(tmp_path, device_map="cpu")
    adapted = lora(base, tmp_path / "adapter", saved)
    assert written(tmp_path / "adapter")[1] == reference_tokens(adapted, prompt, 8) != ids


@pytest.mark.parametrize(("method", "named"), [("hqq", "(?i)not installed.*hqq"), ("novel", "novel")])
def test_a_quantisation_that_cannot_be_read_is_named(base, tmp_path, method, named):
    save_in_8_bits(base, tmp_path, torch.int8, "_scale", {"quant_method": method})
    with pytest.raises(InputError, match=named):
        Engine.load(tmp_path)


@pytest.mark.parametrize("alone", [False, True], ids=["beside tokenizer.json", "alone"])
def test_a_tekken_tokenizer_works_with_mistral_common(tmp_path, alone):
    folder = Path(tiny_model(tmp_path, "mistral", vocab_size=356, eos_token_id=2, pad_token_id=None))
    sizes = {"num_vocab_tokens": 256, "default_vocab_size": 356, "default_num_special_tokens": 100}
    vocabulary = [
        {"rank": byte, "token_bytes": base64.b64encode(bytes([byte])).decode(), "token_str": None}
        for byte in range(256)
    ]
    tekken = {"config": {"pattern": r"\S+|\s+", "version": "v3", **sizes}, "vocab": vocabulary}
    (folder / "tekken.json").write_text(json.dumps(tekken))
    if alone:
        for file in [*folder.glob("tokenizer*"), *folder.glob("chat_template*")]:
            file.unlink()
        request = ChatCompletionRequest(messages=[{"role": "user", "content": "Hello"}])
        expected = MistralTokenizer.from_file(folder / "tekken.json").encode_chat_completion(request).tokens
    else:
        expected = tiny_tokenizer().encode("<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n")
    prompt, ids = written(folder)
    assert prompt == expected
    assert ids == reference_tokens(reference_model(folder), prompt, 8)


def test_a_run_and_a_store_in_int8_say_so_and_take_no_other_rows(base, tmp_path):
    def captured(**model_args):
        task = activations(size=1, rerun=False, force_answer=False, store=str(tmp_path / "store"))
        return inspect_ai.eval(
            task, f"anchor/{base}", model_args=model_args, max_tokens=2, log_dir=str(tmp_path), display="none"
        )[0]

    assert set(read_results(captured(dtype="int8").location).model_settings) == {"dtype=int8"}
    assert ActivationStore(tmp_path / "store").manifest.dtype == "int8"
    assert "dtype is 'int8' in the store and 'float32' here" in captured().error.traceback.replace("\\'", "'")


def test_a_folder_is_hashed_once(tmp_path, monkeypatch):
    hashed, digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda file, how: hashed.append(file) or digest(file, how))
    engine = Engine.load(tiny_model(tmp_path))
    for _ in range(3):
        assert Engine.load(tmp_path, revision=engine.revision) is engine
    assert sorted(Path(file.name).name for file in hashed) == ["config.json", "model.safetensors"]


def test_a_grader_that_cannot_load_stops_the_run_before_any_call(tmp_path):
    options = {"model_roles": {"grader": "anchor/./nowhere"}, "log_dir": str(tmp_path), "display": "none"}
    (log,) = inspect_ai.eval(ame(size=1), "mockllm/model", **options)
    assert "no model folder" in log.error.message
    assert not [event for event in log.samples[0].events if event.event == "model"]


def test_scoring_by_rules_needs_no_weights(tmp_path):
    folder = tiny_model(tmp_path / "model")
    log = run(inspect_ai.Task([Sample("Hello", target="?")]), f"anchor/{folder}", tmp_path, max_tokens=2)
    shutil.rmtree(folder)
    assert inspect_ai.score(log, includes(), display="none").samples[0].scores["includes"].value == "I"
    with pytest.raises(Exception, match="no model folder"):
        ask(folder)
