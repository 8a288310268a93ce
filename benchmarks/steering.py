"""A batch of steered and plain rows, against as many plain rows. No two rows have the same question.

    python benchmarks/steering.py MMLU_FOLDER

A quarter of the mixed rows are plain. The others each have a direction of their own: added everywhere at one
layer, added to the chain alone, or projected out at every layer. No reply ends early, so both sides write as
many tokens. The sides take turns, and each starts with an empty cache.
"""

import argparse
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from measure import hardware, measure
from subject import mmlu_prompts

from anchor_evals.engine.engine import Engine
from anchor_evals.engine.steering import Steering


def mixed_steerings(engine, count):
    middle = [engine.n_layers // 2]
    kinds = [
        None,
        {"layers": middle, "strength": 0.1},
        {"layers": middle, "strength": 0.1, "parts": ["chain"]},
        {"layers": range(engine.n_layers), "ablate": True},
    ]
    directions = np.random.default_rng(0).normal(size=(count, engine.width))
    return [kinds[i % 4] and Steering(direction, **kinds[i % 4]) for i, direction in enumerate(directions)]


def generate(engine, prompts, steerings, tokens):
    engine._runner._restart(engine._runner.budget)
    rows = zip(prompts, steerings, strict=True)
    futures = [engine.generate(prompt, max_tokens=tokens, steering=steering) for prompt, steering in rows]
    return [future.result().token_ids for future in futures]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mmlu", help="a folder of MMLU's CSVs")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    # A first token of its own keeps each row from sharing the chat template's opening.
    prompts = [[i, *ids] for i, ids in enumerate(mmlu_prompts(options.mmlu, options.model, options.prompts))]
    with ThreadPoolExecutor(1) as loader:
        engine = loader.submit(Engine.load, options.model).result()
        loader.submit(engine.residual_norms).result()
    engine.end_tokens = frozenset()
    sides = {"mixed": mixed_steerings(engine, len(prompts)), "plain": [None] * len(prompts)}
    runs = {side: [] for side in sides}
    for _ in range(options.repeats):
        for side, steerings in sides.items():
            runs[side].append(measure(generate, engine, prompts, steerings, options.tokens))
    if runs["mixed"][0].result[::4] != runs["plain"][0].result[::4]:
        raise SystemExit("The plain rows of the mixed batch have other tokens, so no ratio is given.")
    mixed, plain = (statistics.mean(run.seconds for run in runs[side]) for side in sides)
    print(f"{hardware()}\nmixed: {mixed:.1f} s; plain: {plain:.1f} s; {mixed / plain:.2f} of the time")


if __name__ == "__main__":
    main()
