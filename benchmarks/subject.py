"""The model that the local benchmarks run."""

import argparse
import csv
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import in_fresh_process

QWEN_7B_SHAPE = {
    "vocab_size": 152064,
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "max_position_embeddings": 32768,
}


def model_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="hub id or folder")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16", "float16"])
    parser.add_argument(
        "--random-7b",
        action="store_true",
        help="random weights in Qwen2.5-7B's shape, with --model's tokenizer",
    )
    return parser


@contextmanager
def workspace(options):
    """A temporary folder. With --random-7b, `options.model` moves to a 15 GB model saved in it."""
    with TemporaryDirectory() as folder:
        if options.random_7b:
            in_fresh_process(_save_random, f"{folder}/model", options, QWEN_7B_SHAPE)
            options.model = f"{folder}/model"
        yield folder


def require_equal(what, same, total, options):
    """In 16 bits, rounding alone changes replies, so only float32 must agree."""
    print(f"equal {what}: {same} of {total}")
    if not total or (options.dtype == "float32" and same != total):
        raise SystemExit("The results differ, so no ratio is given.")


def _save_random(folder, options, shape):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen2Config

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    config = Qwen2Config(**shape, eos_token_id=tokenizer.eos_token_id, pad_token_id=tokenizer.pad_token_id)
    torch.manual_seed(0)
    with torch.device(options.device):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def mmlu_rows(folder, count):
    """Questions spread evenly over MMLU's CSVs, each with its four options and its answer."""
    rows = []
    for path in sorted(Path(folder).rglob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.reader(file)
    if len(rows) < count:
        raise SystemExit(f"The CSVs in {folder} hold {len(rows)} questions, and {count} are needed.")
    return rows[:: len(rows) // count][:count]


def mmlu_prompts(folder, model, count):
    """Token ids of chat prompts that ask for reasoning on such questions."""
    from transformers import AutoTokenizer

    tokenizer, prompts = AutoTokenizer.from_pretrained(model), []
    for question, *choices, _ in mmlu_rows(folder, count):
        options = [f"{letter}. {choice}" for letter, choice in zip("ABCD", choices, strict=True)]
        text = "\n".join([question, *options, "Think step by step, then give the letter of your answer."])
        turns = [{"role": "user", "content": text}]
        prompts.append(tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False))
    return prompts
