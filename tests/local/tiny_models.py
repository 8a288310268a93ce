"""Tiny random models saved to a folder, and what transformers itself makes of them."""

import asyncio

import torch
from inspect_ai.model import GenerateConfig, get_model
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

import anchor_evals.local_provider  # noqa: F401

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
THINKING_TEMPLATE = CHAT_TEMPLATE.replace("assistant\n", "assistant\n<think>\n")
DATED_TEMPLATE = "{{ strftime_now('%d %b %Y') }}" + CHAT_TEMPLATE

_SHAPE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
_GROUPED = {**_SHAPE, "intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
_SLIDING = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
FUSED = {"head_dim": 32}
"""Heads as wide as a real model's, with which the CPU runs blocks like Llama's in its own kernels."""
ARCHITECTURES = {
    "llama": _GROUPED,
    "qwen2": _GROUPED,
    "qwen3": _GROUPED,
    "gemma": _GROUPED,
    "gemma2": {**_GROUPED, **_SLIDING, "attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 6},
    "gemma3_text": {**_GROUPED, **_SLIDING},
    "gpt2": _SHAPE,
}


def tiny_tokenizer(chat_template=CHAT_TEMPLATE, markers=None):
    """One token a byte, with `<|im_end|>` as its end token. `markers` take the place of the think tags."""
    vocabulary = {byte: i for i, byte in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    if markers is None:
        core.add_tokens(["<think>", "</think>"])
    else:
        core.add_special_tokens(markers)
    return PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=chat_template
    )


def harmony_tokenizer():
    """With the channels of gpt-oss."""
    template = (
        "{% for message in messages %}<|start|>{{ message.role }}<|message|>{{ message.content }}<|end|>"
        "{% endfor %}<|start|>assistant"
    )
    return tiny_tokenizer(template, ["<|start|>", "<|channel|>", "<|message|>", "<|end|>"])


def tiny_model(folder, architecture="qwen2", *, seed=0, chat_template=CHAT_TEMPLATE, **config):
    """Save a random model (3 layers, 32 wide) with its tokenizer, and return the folder as a string."""
    tokenizer = tiny_tokenizer(chat_template)
    settings = {
        **ARCHITECTURES.get(architecture, _GROUPED),
        "vocab_size": len(tokenizer),
        "max_position_embeddings": 4096,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        # With the usual small, tied weights a random model only repeats its last token.
        "initializer_range": 0.3,
        "tie_word_embeddings": False,
        **config,
    }
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **settings))
        for parameter in model.parameters():
            if parameter.ndim == 1:  # Biases and norms start as no-ops, which would hide a skipped one.
                parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def ask(folder, prompt="Hello", model_args=None, **config):
    model = get_model(f"anchor/{folder}", memoize=False, **model_args or {})
    return asyncio.run(model.generate(prompt, config=GenerateConfig(**{"max_tokens": 8, **config})))


def reciting(folder, words, after="\n", **options):
    """A model that says `words` and ends. Each token follows from the one before, so none may repeat."""
    tiny_model(folder, "llama", **options)
    model = reference_model(folder)
    chain = tiny_tokenizer().encode(after + words + "<|im_end|>")
    for weight in model.parameters():
        weight.data.fill_(1 if weight.ndim == 1 else 0)
    for axis, token in enumerate(chain[:-1]):
        model.get_input_embeddings().weight.data[token, axis] = 1
        model.lm_head.weight.data[chain[axis + 1], axis] = 1
    model.save_pretrained(folder)
    return folder


def reference_model(name):
    """The model as transformers runs it, sharing nothing with the engine."""
    return AutoModelForCausalLM.from_pretrained(name, dtype="float32", attn_implementation="eager").eval()


def reference_tokens(model, prompt_ids, max_tokens):
    """Prompt and reply from an unbatched greedy `generate`."""
    ids = torch.tensor([prompt_ids])
    mask = torch.ones_like(ids)
    return model.generate(ids, attention_mask=mask, do_sample=False, max_new_tokens=max_tokens)[0].tolist()


def reference_stream(model, token_ids, site="block"):
    """[layers, tokens, width] from hooks on an unbatched pass. `attention` is summed here, not read."""
    blocks = model.transformer.h if hasattr(model, "transformer") else model.model.layers
    seen, hooks = {}, []

    def note(key):
        def hook(module, inputs, output):
            seen[key] = (
                (inputs[0][0] if inputs else None),
                (output[0] if type(output) is tuple else output)[0],
            )

        return hook

    for layer, block in enumerate(blocks):
        hooks.append(block.register_forward_hook(note((layer, "block"))))
        if site == "attention":
            normed = hasattr(block, "post_feedforward_layernorm")
            name = "post_attention_layernorm" if normed else "attn" if hasattr(block, "attn") else "self_attn"
            hooks.append(getattr(block, name).register_forward_hook(note((layer, "attention"))))
    with torch.no_grad():
        model(torch.tensor([list(token_ids)]), use_cache=False)
    for hook in hooks:
        hook.remove()
    if site == "block":
        return torch.stack([seen[layer, "block"][1] for layer in range(len(blocks))])
    return torch.stack([seen[i, "block"][0] + seen[i, "attention"][1] for i in range(len(blocks))])
