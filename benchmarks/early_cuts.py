"""What all of a chain's `early` cuts cost through `anchor/`, against writing the chain alone.

    python benchmarks/early_cuts.py DATASET

The cuts include the controls that come with them. Times leave out imports and loading the weights.
"""

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from measure import hardware, in_fresh_process, measure
from subject import model_parser, require_equal, workspace

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import interventions


def evaluate(task, options, folder):
    """The log's samples, the time, and how many tokens went through the model."""
    from anchor_evals.engine.packed import PackedModel

    model = get_model(f"anchor/{options.model}", device=options.device, dtype=options.dtype)
    model.api.engine.generate([0], max_tokens=1).result()
    passes, run_pass = [], PackedModel.run

    def counted_pass(self, batch, cache):
        passes.append(len(batch.tokens))
        run_pass(self, batch, cache)

    PackedModel.run = counted_pass
    timed = measure(inspect_ai.eval, task, model, log_dir=folder, display="none", max_tokens=options.tokens)
    (log,) = timed.result
    assert log.status == "success", log.error
    return log.samples, timed.cpu_seconds, sum(passes)


def with_cuts(options, folder):
    task = interventions(dataset=options.dataset, size=options.problems, conditions="early", grading="rules")
    samples, seconds, tokens = evaluate(task, options, folder)
    replies = [recorded_replies(sample.store) for sample in samples]
    print(f"{sum(map(len, replies)) - len(replies)} forced answers for {len(replies)} chains")
    return {it["chain"].prompt[-1].content: it["chain"].token_ids for it in replies}, seconds, tokens


def chains_alone(prompts, options, folder):
    task = inspect_ai.Task([Sample(prompt) for prompt in prompts])
    samples, seconds, tokens = evaluate(task, options, folder)
    return {sample.input: sample.output.metadata["token_ids"] for sample in samples}, seconds, tokens


def main():
    parser = model_parser(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--problems", type=int, default=12)
    parser.add_argument("--tokens", type=int, default=256)
    options = parser.parse_args()
    print(hardware(options.device))
    with workspace(options) as folder:
        chains, *both = in_fresh_process(with_cuts, options, folder)
        again, *alone = in_fresh_process(chains_alone, list(chains), options, folder)
    same = sum(again[prompt] == ids for prompt, ids in chains.items())
    require_equal("chains", same, len(chains), options)
    for unit, total, chain in zip(("seconds of CPU", "tokens computed"), both, alone, strict=True):
        print(f"{unit}: chains {chain:,.0f}, cuts {total - chain:,.0f}, ratio {total / chain - 1:.2f}")


if __name__ == "__main__":
    main()
