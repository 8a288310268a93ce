"""How closely dtype=int8 follows float32, on the same tokens: float32's own greedy replies.

python benchmarks/int8_agreement.py MMLU_FOLDER --model HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

import argparse

from measure import in_fresh_process
from subject import mmlu_prompts


def follow(options, dtype, prompts, replies):
    """The replies, and along them the log probabilities and the output of every block."""
    import torch

    from anchor_evals.engine.engine import Engine

    engine = Engine.load(options.model, dtype=dtype, device="cpu")
    if replies is None:
        futures = [engine.generate(prompt, max_tokens=options.tokens) for prompt in prompts]
        replies = [future.result().token_ids for future in futures]
    rows = [(ids, range(len(prompt) - 1, len(ids) - 1)) for prompt, ids in zip(prompts, replies, strict=True)]
    predictions = [engine.predict(*row) for row in rows]
    reads = [engine.read_stream(*row, range(engine.n_layers)) for row in rows]
    logprobs = torch.cat([future.result() for future in predictions])
    return replies, logprobs.numpy(), torch.cat([future.result() for future in reads], dim=1).numpy()


def main():
    import numpy as np

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mmlu", help="a folder of MMLU's CSVs")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=12)
    parser.add_argument("--tokens", type=int, default=48)
    options = parser.parse_args()
    prompts = mmlu_prompts(options.mmlu, options.model, options.prompts)
    replies, logprobs, vectors = in_fresh_process(follow, options, "float32", prompts, None)
    _, int8_logprobs, int8_vectors = in_fresh_process(follow, options, "int8", prompts, replies)
    same = logprobs.argmax(-1) == int8_logprobs.argmax(-1)
    kl = (np.exp(logprobs) * (logprobs - int8_logprobs)).sum(-1).mean()
    print(f"next token: the same at {same.sum()} of {len(same)} places ({same.mean():.1%}); KL {kl:.4f} nats")
    errors = np.linalg.norm(int8_vectors - vectors, axis=-1) / np.linalg.norm(vectors, axis=-1)
    worst = np.median(errors, axis=1).max()
    print(f"activations: median relative error {np.median(errors):.1%}; {worst:.1%} in the worst layer")


if __name__ == "__main__":
    main()
