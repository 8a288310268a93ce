"""The host's time for one decoding pass of 256 rows of 550 tokens, against an earlier commit.

    python benchmarks/host_time.py 1cd9c20

This is the work that a GPU waits for: planning the pass, building its indices, and handing out tokens. The
model's own arithmetic would be the device's, so a stand-in only has the indices built, as for Qwen2.5-7B in
bfloat16, and returns fixed logits. The time includes making the masks, which a GPU would do too.
"""

import argparse
import random
import sys
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from measure import CHECKOUT, hardware, in_fresh_process, source_at


def time_passes(source, options):
    """The seconds of the fastest pass, and every row's tokens."""
    sys.path.insert(0, str(source))
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

    # The engine's folder was once named `local`.
    folder = "engine" if (source / "anchor_evals/engine/engine.py").exists() else "local"
    module = import_module(f"anchor_evals.{folder}.engine")
    assert Path(module.__file__).is_relative_to(source)
    torch.manual_seed(0)
    logits, keys = torch.randn(1, options.rows, 32), torch.empty(4, 1, 128, dtype=torch.bfloat16)

    def forward(packed_pass, logits_to_keep, **_):
        packed_pass._group(None, 7, keys)
        return SimpleNamespace(logits=logits[:, : len(logits_to_keep)])

    config = LlamaConfig(vocab_size=256, hidden_size=64, intermediate_size=8, num_hidden_layers=1)
    model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.forward = forward
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    engine = module.Engine(model, tokenizer, cache_tokens=1 << 18)
    engine.end_tokens = frozenset()
    # Large passes, so that the first rows have hardly grown when the last one starts.
    engine.generate([0], max_tokens=1).result()
    engine._runner.budget = replace(engine._runner.budget, per_pass=1 << 14)
    jobs = []
    engine._submit = jobs.append
    for row in range(options.rows):
        engine.generate(random.Random(row).choices(range(256), k=options.tokens), max_tokens=1000)
    seconds = []
    with torch.inference_mode():
        for job in jobs:
            engine._runner.add(job)
        while len(jobs[-1].tokens) == options.tokens:
            engine._runner.step()
        for _ in range(options.passes):
            start = time.perf_counter()
            engine._runner.step()
            seconds.append(time.perf_counter() - start)
    return min(seconds), [job.tokens for job in jobs]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--rows", type=int, default=256)
    parser.add_argument("--tokens", type=int, default=550)
    parser.add_argument("--passes", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3, help="the sides take turns, and the fastest counts")
    options = parser.parse_args()
    with source_at(options.commit) as earlier:
        sources = [earlier, CHECKOUT / "src"] * options.repeats
        runs = [in_fresh_process(time_passes, source, options) for source in sources]
    (before, tokens_before), (now, tokens_now) = min(runs[::2]), min(runs[1::2])
    if tokens_now != tokens_before:
        raise SystemExit("The results differ, so no ratio is given.")
    print(hardware())
    print(f"{options.commit}: {before * 1e3:.1f} ms; now: {now * 1e3:.1f} ms; {now / before:.2f} of it")


if __name__ == "__main__":
    main()
