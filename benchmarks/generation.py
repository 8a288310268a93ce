"""Greedy generation on a CPU, against CTranslate2 and transformers' continuous batching.

    python benchmarks/generation.py MMLU_FOLDER
    python benchmarks/generation.py MMLU_FOLDER --model HuggingFaceTB/SmolLM2-1.7B-Instruct \\
        --prompts 32 --tokens 32 --sides ours-int8 ours ctranslate2-int8

Each side runs in a process of its own. Times leave out loading and converting the weights. Float32 sides
must give the same tokens. The peers are no dependencies of ours: pip install ctranslate2 torchao.
`earlier` is our engine at --commit. With OMP_NUM_THREADS=1, ratios are of CPU time, for a busy machine.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from measure import hardware, in_fresh_process, measure, source_at
from shares import Shares
from subject import mmlu_prompts

SIDES = (
    "ours",
    "ours-int8",
    "earlier",
    "earlier-int8",
    "ctranslate2",
    "ctranslate2-int8",
    "transformers",
    "torchao",
)


def ours(options, dtype, prompts):
    from anchor_evals.engine.engine import Engine

    # In a thread that ends, as the provider does. One that lived on would keep a second team of OpenMP's.
    with ThreadPoolExecutor(1) as loader:
        engine = loader.submit(Engine.load, options.model, dtype=dtype, device="cpu").result()
    engine.generate([0], max_tokens=1).result()  # It loads the compiled kernels.
    return with_engine(engine, options, prompts)


def earlier(options, dtype, prompts):
    sys.path.insert(0, str(options.earlier_source))
    return ours(options, dtype, prompts)


def torchao(options, _, prompts):
    """Our engine with torchao's int8 products."""
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer, TorchAoConfig

    from anchor_evals.engine.engine import Engine

    int8 = TorchAoConfig(Int8DynamicActivationInt8WeightConfig())
    with ThreadPoolExecutor(1) as loader:
        load = AutoModelForCausalLM.from_pretrained
        model = loader.submit(load, options.model, dtype="float32", quantization_config=int8).result()
    return with_engine(Engine(model, AutoTokenizer.from_pretrained(options.model)), options, prompts)


def with_engine(engine, options, prompts):
    def generate():
        futures = [engine.generate(prompt, max_tokens=options.tokens) for prompt in prompts]
        return [
            future.result().token_ids[len(prompt) :] for prompt, future in zip(prompts, futures, strict=True)
        ]

    return generate


def convert(model, dtype, folder):
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(str(folder), quantization=dtype)


def ctranslate2(options, dtype, prompts):
    import torch
    from ctranslate2 import Generator
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    generator = Generator(
        str(converted(options, dtype)), compute_type=dtype, intra_threads=torch.get_num_threads()
    )

    def generate():
        results = generator.generate_batch(
            [tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts],
            max_batch_size=options.peer_batch,
            max_length=options.tokens,
            include_prompt_in_result=False,
            end_token=[tokenizer.eos_token_id],
            return_end_token=True,
        )
        return [result.sequences_ids[0] for result in results]

    return generate


def transformers(options, dtype, prompts):
    from transformers import AutoModelForCausalLM, ContinuousBatchingConfig, GenerationConfig

    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=dtype, attn_implementation="sdpa")
    settings = GenerationConfig(
        max_new_tokens=options.tokens, do_sample=False, eos_token_id=model.generation_config.eos_token_id
    )
    batching = ContinuousBatchingConfig(num_blocks=1024, page_size=32, max_batch_tokens=256)

    def generate():
        results = model.generate_batch(prompts, settings, batching, progress_bar=False)
        replies = {tuple(result.prompt_ids): result.generated_tokens for result in results.values()}
        return [replies[tuple(prompt)] for prompt in prompts]

    return generate


def converted(options, dtype):
    return Path(options.converted, f"{Path(options.model).name}-{dtype}")


def run(options, side, prompts):
    """The measurement, the memory that the process then holds less mapped files, and where the time went."""
    name, _, dtype = side.partition("-")
    loaders = {load.__name__: load for load in (ours, earlier, ctranslate2, transformers, torchao)}
    generate = loaders[name](options, dtype or "float32", prompts)
    shares = Shares() if name == "ours" else ""
    measured = measure(generate)
    memory = psutil.Process().memory_info()
    return measured, memory.rss - getattr(memory, "shared", 0), str(shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mmlu", help="a folder of MMLU's CSVs")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=48)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=["ours", "ctranslate2", "transformers"])
    parser.add_argument(
        "--peer-batch", type=int, default=16, help="CTranslate2 sorts prompts into such batches"
    )
    parser.add_argument("--converted", help="a folder that keeps CTranslate2's weights between runs")
    parser.add_argument("--commit", default="HEAD", help="of the sides called earlier")
    options = parser.parse_args()
    prompts = mmlu_prompts(options.mmlu, options.model, options.prompts)
    print(f"{hardware()}; {sum(map(len, prompts))} prompt tokens")
    runs = {}
    with TemporaryDirectory() as scratch, source_at(options.commit) as options.earlier_source:
        options.converted = options.converted or scratch
        for side in options.sides:
            dtype = side.partition("-")[2] or "float32"
            if side.startswith("ctranslate2") and not converted(options, dtype).exists():
                in_fresh_process(convert, options.model, dtype, converted(options, dtype))
            runs[side], held, shares = in_fresh_process(run, options, side, prompts)
            written = sum(map(len, runs[side].result))
            print(
                f"{side}: {runs[side]}, holds {held / 1e9:.2f} GB; {written} new tokens. {shares}",
                flush=True,
            )
    first, *others = options.sides
    clock = "cpu_seconds" if os.environ.get("OMP_NUM_THREADS") == "1" else "seconds"
    for side in others:
        same = sum(a == b for a, b in zip(runs[first].result, runs[side].result, strict=True))
        print(f"{first} and {side}: {same} of {len(prompts)} replies are equal")
        if same < len(prompts) and "int8" not in first + side and "torchao" not in first + side:
            raise SystemExit("The results differ, so no ratio is given.")
        ratio = getattr(runs[side], clock) / getattr(runs[first], clock)
        print(f"{first} is {ratio:.2f}x as fast as {side}")


if __name__ == "__main__":
    main()
