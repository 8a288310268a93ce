"""`resample` through `anchor/`, against transformers' `generate` with `num_return_sequences`.

    python benchmarks/resampling_local.py GSM8K_FILE

Ours is a whole `inspect eval`: the chain, its controls, the draws, forced answers, scoring and the log.
transformers then makes as many draws from each of the same places, and nothing else. Both run in float32,
with the same temperature, top-p and token limit. Times are the process's CPU time, without loading.
"""

import argparse
from tempfile import TemporaryDirectory

import inspect_ai
import torch
from inspect_ai.model import get_model
from measure import hardware, measure
from transformers import AutoModelForCausalLM, AutoTokenizer

from anchor_evals import read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import interventions

SAMPLING = {"temperature": 0.6, "top_p": 0.95}


def ours(model, options, budget, folder, **selection):
    task = interventions(dataset=options.dataset, conditions="resample", grading="rules", budget=budget)
    settings = {"seed": 0, "max_tokens": options.tokens, **SAMPLING, **selection}
    (log,) = inspect_ai.eval(task, model=model, log_dir=folder, display="none", **settings)
    assert log.status == "success", log.error
    return log


def requests_in(log):
    """Give the prompt's token ids and the number of draws, for each place of each chain."""
    rows = read_results(log.location).dropna(subset="draws")
    replies = {str(sample.id): recorded_replies(sample.store) for sample in log.samples}
    requests = []
    for row in rows.itertuples():
        first = replies[row.id][row.branch]
        requests.append((first.token_ids[: first.prompt_length], int(row.draws)))
    return requests, int(rows["model_output_tokens"].sum())


def theirs(model, tokenizer, requests, max_tokens):
    """Give the number of tokens written, up to each draw's end."""
    torch.manual_seed(0)
    written = 0
    for prompt, draws in requests:
        ids = torch.tensor([prompt])
        sequences = model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            do_sample=True,
            top_k=0,
            num_return_sequences=draws,
            max_new_tokens=max_tokens,
            **SAMPLING,
        )
        lengths = (sequences[:, len(prompt) :] != tokenizer.pad_token_id).sum(dim=1) + 1
        written += int(lengths.clamp(max=max_tokens).sum())
    return written


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--chains", type=int, default=1)
    parser.add_argument("--budget", type=int)
    parser.add_argument("--tokens", type=int, default=256)
    options = parser.parse_args()
    print(hardware())
    local = get_model(f"anchor/{options.model}")
    with TemporaryDirectory() as folder:
        # With no budget to draw, this loads the weights and shows which chains can be resampled.
        # A 135M model finishes about one in ten.
        rows = read_results(ours(local, options, 1, folder, limit=10 * options.chains).location)
        usable = list(rows.query("skipped == 'budget_too_small'")["id"][: options.chains])
        if not usable:
            raise SystemExit("No chain could be resampled. Raise --chains or --tokens.")
        timed = measure(ours, local, options, options.budget, folder, sample_id=usable)
        requests, tokens = requests_in(timed.result)
    print(f"{sum(draws for _, draws in requests):,} draws from {len(requests)} places")
    print(f"ours: {tokens:,} tokens in {timed}", flush=True)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    peer = measure(theirs, model, tokenizer, requests, options.tokens)
    print(f"transformers: {peer.result:,} tokens in {peer}")
    print(f"{peer.cpu_seconds / timed.cpu_seconds:.1f} times as fast, by CPU time")


if __name__ == "__main__":
    main()
