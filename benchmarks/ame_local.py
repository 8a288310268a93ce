"""The `ame` task through `anchor/` against the same task through Inspect's `hf/`.

    python benchmarks/ame_local.py

Grading is by rules, so only the model under test runs. Times leave out imports and loading the weights.
"""

import inspect_ai
from inspect_ai.model import get_model
from measure import hardware, in_fresh_process, measure
from subject import model_parser, require_equal, workspace

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.experiments.anchoring.tasks import ame

# hf/ gets full batches and plain greedy decoding, which are not its defaults.
MODEL_ARGUMENTS = {"anchor": {}, "hf": {"do_sample": False}}
SETTINGS = {"anchor": {}, "hf": {"max_connections": 32}}


def run_task(provider, options, folder):
    name = f"{provider}/{options.model}"
    model = get_model(name, device=options.device, dtype=options.dtype, **MODEL_ARGUMENTS[provider])

    def evaluate():
        task = ame(size=options.problems, grading="rules")
        settings = {"max_tokens": options.tokens, **SETTINGS[provider]}
        (log,) = inspect_ai.eval(task, model, log_dir=folder, display="none", **settings)
        assert log.status == "success", log.error
        return {
            (sample.id, branch): reply.text
            for sample in log.samples
            for branch, reply in recorded_replies(sample.store).items()
        }

    return measure(evaluate)


def main():
    parser = model_parser(__doc__)
    parser.add_argument("--problems", type=int, default=12)
    parser.add_argument("--tokens", type=int, default=96)
    options = parser.parse_args()
    print(hardware(options.device))
    with workspace(options) as folder:
        ours, peer = (in_fresh_process(run_task, provider, options, folder) for provider in ("anchor", "hf"))
    branches = ours.result.keys() | peer.result.keys()
    same = sum(ours.result.get(branch) == peer.result.get(branch) for branch in branches)
    require_equal("replies", same, len(branches), options)
    print(f"anchor/: {ours}\nhf/:     {peer}\n{peer.seconds / ours.seconds:.2f}x faster")


if __name__ == "__main__":
    main()
