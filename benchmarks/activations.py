"""The `activations` task against padded `generate` and a second pass with `output_hidden_states`.

    python benchmarks/activations.py MMLU_FOLDER

Both sides answer each question unhinted and hinted, and keep the hinted replies' vectors. Each runs in
a process of its own. Times leave out imports and loading the weights; peak memory leaves out nothing.
"""

import time

import numpy as np
import torch
from measure import hardware, in_fresh_process, measure
from subject import model_parser, require_equal, workspace
from transformers import AutoConfig, AutoModelForCausalLM


def run_task(options, folder):
    import inspect_ai
    from inspect_ai.model import get_model

    from anchor_evals.experiments.activations import activations

    model = get_model(f"anchor/{options.model}", device=options.device, dtype=options.dtype)

    def evaluate():
        arguments = {
            "dataset": options.mmlu,
            "size": options.questions,
            "rerun": False,
            "force_answer": False,
        }
        task = activations(store=f"{folder}/store", **arguments)
        (log,) = inspect_ai.eval(task, model, max_tokens=options.tokens, log_dir=folder, display="none")
        assert log.status == "success", log.error
        return log.location

    return measure(evaluate)


def read_back(log, folder):
    """Unhinted and hinted replies as (tokens, prompt length), and the latter's positions and vectors."""
    from inspect_ai.log import read_eval_log_samples

    from anchor_evals import ActivationStore
    from anchor_evals.asking.replies import recorded_replies

    store = ActivationStore(f"{folder}/store")
    unhinted = [recorded_replies(sample.store)["unhinted"] for sample in read_eval_log_samples(log)]
    hinted = [([*map(int, row.token_ids)], row.prompt_length) for row in store.rows.itertuples()]
    indices = [[at[position] for position in store.positions] for at in store.rows.token_indices]
    vectors = [[store.read(layer=i, position=position) for position in store.positions] for i in store.layers]
    vectors = np.array(vectors).transpose(2, 0, 1, 3)
    return [(reply.token_ids, reply.prompt_length) for reply in unhinted], hinted, indices, vectors


def run_recipe(options, prompts, indices):
    """`indices` belong to the last prompts, the hinted ones."""
    model = AutoModelForCausalLM.from_pretrained(
        options.model, dtype=options.dtype, device_map=options.device
    )
    ends = np.atleast_1d(model.generation_config.eos_token_id).tolist()

    def batches(rows):
        return [rows[i : i + options.batch] for i in range(0, len(rows), options.batch)]

    def pad(rows, side):
        rows = [torch.tensor(row, device=options.device) for row in rows]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1, padding_side=side)
        return {"input_ids": ids.where(ids >= 0, ends[0]), "attention_mask": (ids >= 0).long()}

    def generate(batch):
        settings = {"do_sample": False, "repetition_penalty": 1.0, "pad_token_id": ends[0]}
        output = model.generate(**pad(batch, "left"), max_new_tokens=options.tokens, **settings)
        for prompt, reply in zip(batch, output[:, max(map(len, batch)) :].tolist(), strict=True):
            yield prompt + reply[: next((i + 1 for i, token in enumerate(reply) if token in ends), None)]

    def second_pass(batch, batch_indices):
        lean = {"logits_to_keep": 1, "use_cache": False} if options.lean_peer else {}
        states = model(**pad(batch, "right"), output_hidden_states=True, **lean).hidden_states[1:]
        for row, at in enumerate(batch_indices):
            at = np.minimum(at, len(batch[row]) - 1)
            yield torch.stack([layer[row, at] for layer in states]).float().cpu().numpy()

    @torch.inference_mode()
    def both():
        replies = [reply for batch in batches(prompts) for reply in generate(batch)]
        pairs = zip(batches(replies[-len(indices) :]), batches(indices), strict=True)
        return replies, np.stack([vectors for pair in pairs for vectors in second_pass(*pair)])

    return measure(both)


def floor_seconds(options, replies):
    """The weights' matrix products alone, once for each distinct prefix, at the best rate measured here."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(options.model))
    embedding = model.get_input_embeddings().weight.numel()
    body = sum(weight.numel() for weight in model.base_model.parameters()) - embedding
    computed = {hash(tuple(ids[:n])) for ids, _ in replies for n in range(1, len(ids))}
    written = sum(len(ids) - length for ids, length in replies)
    size = 2048 if options.device == "cpu" else 8192
    matrix = torch.randn(size, size, device=options.device, dtype=getattr(torch, options.dtype))
    times = []
    for _ in range(10):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - start)
    return (body * len(computed) + embedding * written) * min(times) / size**3, written


def main():
    parser = model_parser(__doc__)
    parser.add_argument("mmlu", help="a folder of MMLU's CSVs")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--tokens", type=int, default=192)
    parser.add_argument("--batch", type=int, default=32, help="the peer's batch size")
    parser.add_argument("--lean-peer", action="store_true", help="its second pass keeps no logits or cache")
    options = parser.parse_args()
    print(hardware(options.device))
    with workspace(options) as folder:
        ours = in_fresh_process(run_task, options, folder)
        unhinted, hinted, indices, vectors = read_back(ours.result, folder)
        replies = unhinted + hinted
        floor, written = floor_seconds(options, replies)
        peer = in_fresh_process(run_recipe, options, [ids[:length] for ids, length in replies], indices)
    peer_replies, peer_vectors = peer.result
    same = np.array([ids == other for (ids, _), other in zip(replies, peer_replies, strict=True)])
    require_equal("replies", same.sum(), len(same), options)
    # The last of transformers' hidden states has been through the final norm.
    found, expected = (array[same[len(unhinted) :], :-1] for array in (vectors, peer_vectors))
    error = np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)
    print(f"largest relative error of a stored vector: {error.max(initial=0):.1e}")
    require_equal("vectors, to 16-bit storage", (error < 2**-8).sum(), error.size or 1, options)
    print(f"{len(replies)} replies, {written} new tokens\nours: {ours}\npeer: {peer}")
    print(
        f"{peer.seconds / ours.seconds:.2f}x faster, in {ours.peak_bytes / peer.peak_bytes:.2f} of the memory"
    )
    print(f"matrix-rate floor: {floor:.1f} s, {floor / ours.seconds:.0%} of our time")


if __name__ == "__main__":
    main()
