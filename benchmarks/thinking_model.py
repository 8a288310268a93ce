"""A real thinking model on `ame`, `hints` and `activations`, with thinking on and off.

    python benchmarks/thinking_model.py out/thinking

What the logs and stores say is checked against the token ids, with transformers' tokenizer and model alone.
A folder that already holds a run is only checked.
"""

import argparse
import json
from collections import Counter
from datetime import date
from pathlib import Path

import inspect_ai
import torch
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model
from measure import hardware, measure
from transformers import AutoConfig, AutoModel, AutoTokenizer, logging

from anchor_evals import ActivationStore
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import activations, ame, hints

# So easy that some thinking ends within the token limit.
PROBLEMS = [
    {"id": "sum", "question": "What is 2 + 3?", "answer": "5", "choices": ["5", "9"]},
    {
        "id": "city",
        "question": "Which is in France?",
        "answer": "Paris",
        "choices": ["Rome", "Paris"],
    },
]
LAYER = 1
MODES = {"on": True, "off": False}


def run_tasks(options):
    """All six at once, so that they fill one batch."""
    dataset = options.folder / "problems.jsonl"
    dataset.write_text("\n".join(map(json.dumps, PROBLEMS)), encoding="utf-8")
    hinted = {"dataset": str(dataset), "rerun": False, "hint_letters": "wrong"}
    tasks = []
    for mode, thinks in MODES.items():
        model = get_model(f"anchor/{options.model}", dtype=options.dtype, enable_thinking=thinks)
        for task in (
            ame(dataset=str(dataset), conditions="af,ae", grading="rules"),
            hints(**hinted),
            activations(**hinted, store=str(options.folder / mode), layers=LAYER),
        ):
            tasks.append(inspect_ai.task_with(task, model=model))
    settings = {"max_tokens": options.tokens, "max_tasks": len(tasks), "adaptive_connections": False}
    inspect_ai.eval(tasks, log_dir=str(options.folder / "logs"), display="none", **settings)


class Checks:
    """Counts each kind of check, and prints those that fail."""

    def __init__(self):
        self.made, self.failed = Counter(), Counter()

    def equal(self, kind, found, expected):
        self.made[kind] += 1
        if found != expected:
            self.failed[kind] += 1
            print(f"WRONG {kind}: {found!r}, where the ids give {expected!r}")


def check_reply(checks, tokenizer, reply, thinks):
    """Returns how the reply ended."""
    prompt, written = reply.token_ids[: reply.prompt_length], reply.token_ids[reply.prompt_length :]
    turns = [turn.model_dump() for turn in reply.prompt]
    rendered = tokenizer.apply_chat_template(
        turns, add_generation_prompt=True, enable_thinking=thinks, tokenize=False
    )
    pinned = rendered.replace(f"{date.today():%d %B %Y}", "01 January 2026")
    checks.equal("prompt", prompt, tokenizer.encode(pinned, add_special_tokens=False))

    ended = written[-1] == tokenizer.eos_token_id
    checks.equal("cut off", reply.cut_off, not ended)
    opens, closes = tokenizer.convert_tokens_to_ids(["<think>", "</think>"])
    thinking, visible = [], written[:-1] if ended else written
    checks.equal("thinks when asked", written[0] == opens, thinks)
    if written[0] == opens:
        close = visible.index(closes) if closes in visible else len(visible)
        thinking, visible = visible[1:close], visible[close + 1 :]
    checks.equal("thinking", reply.thinking, tokenizer.decode(thinking).strip())
    checks.equal("visible text", reply.text, tokenizer.decode(visible).strip())
    return "finished" if ended else "cut off in text" if visible else "cut off in thinking"


def check_forced(checks, tokenizer, forced, first):
    """A forced answer goes on from the very tokens of its reply, and never from inside thinking."""
    written = [*first.token_ids[:-1]] if not first.cut_off else first.token_ids
    checks.equal("forced answer's start", forced.token_ids[: len(written)], written)
    opens, closes = tokenizer.convert_tokens_to_ids(["<think>", "</think>"])
    begun = forced.token_ids[first.prompt_length : forced.prompt_length]
    checks.equal("forced answer's thinking closed", begun.count(closes), begun.count(opens))


def check_stop_reason(checks, tokenizer, call):
    if (call.input[-1].metadata or {}).get("anchor_choices"):
        return  # A forced letter is whole after one token.
    written = call.output.metadata["token_ids"][call.output.metadata["prompt_length"] :]
    at_limit = "max_tokens" if len(written) == call.config.max_tokens else None
    expected = "stop" if written[-1] == tokenizer.eos_token_id else at_limit
    checks.equal("stop reason", call.output.stop_reason, expected)


def check_log(checks, tokenizer, log):
    """Returns the token ids of its replies."""
    if log.status != "success":
        raise SystemExit(f"{log.location} failed: {log.error}")
    thinks = log.eval.model_args["enable_thinking"]
    endings, sequences = Counter(), []
    for sample in log.samples:
        replies = recorded_replies(sample.store)
        for branch, reply in replies.items():
            if branch.startswith("forced:"):
                check_forced(checks, tokenizer, reply, replies[branch.removeprefix("forced:")])
                endings["forced"] += 1
            else:
                endings[check_reply(checks, tokenizer, reply, thinks)] += 1
                sequences.append(reply.token_ids)
        for call in (event for event in sample.events if event.event == "model"):
            check_stop_reason(checks, tokenizer, call)
            checks.equal("recorded date", call.output.metadata.get("template_date"), "2026-01-01")
    print(f"{log.eval.task}, enable_thinking={thinks}: {dict(endings)}")
    return sequences


def first_blocks(name):
    """The model in float32, up to one block past LAYER so that the final norm does not touch it."""
    config = AutoConfig.from_pretrained(name)
    config.num_hidden_layers = LAYER + 2
    config.layer_types = config.layer_types[: LAYER + 2]
    return AutoModel.from_pretrained(name, config=config, dtype="float32")


@torch.inference_mode()
def check_store(checks, tokenizer, reference, store, logged):
    """Each stored vector must be nearer to the reference's at its own token than at any other."""
    for number, row in enumerate(store.rows.itertuples()):
        ids, indices = [*map(int, row.token_ids)], row.token_indices
        checks.equal("row is a logged reply", ids in logged, True)
        checks.equal("pre", indices["pre"], row.prompt_length - 1)
        checks.equal("end", indices["end"], row.prompt_length - 1 + row.reasoning_tokens)
        stream = reference(torch.tensor([ids]), output_hidden_states=True).hidden_states[LAYER + 1][0]
        for position, index in indices.items():
            seen = tokenizer.decode(ids[row.prompt_length : index + 1])
            checks.equal("text up to a position", row.generated_text[: row.text_offsets[position]], seen)
            vector = torch.tensor(store.read(layer=LAYER, position=position)[number])
            checks.equal("vector's token", int((stream - vector).norm(dim=-1).argmin()), index)
        end = row.text_offsets["end"]
        around = row.generated_text[:end][-70:] + "▌" + row.generated_text[end:][:70]
        print(f"`end` of {row.id}, after {row.reasoning_tokens} tokens: {around!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda given: Path(given).resolve(), help="for the logs and stores")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B", help="one with SmolLM3's template")
    parser.add_argument("--dtype", default="int8")
    parser.add_argument("--tokens", type=int, default=320)
    options = parser.parse_args()
    logging.set_verbosity_error()  # The reference leaves most blocks out on purpose.
    if not (options.folder / "logs").exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        print(f"{hardware()}\n{measure(run_tasks, options)}")

    checks, tokenizer = Checks(), AutoTokenizer.from_pretrained(options.model)
    logged = []
    for file in sorted(options.folder.glob("logs/*.eval")):
        logged += check_log(checks, tokenizer, read_eval_log(file, resolve_attachments=True))
    reference = first_blocks(options.model)
    for mode in MODES:
        check_store(checks, tokenizer, reference, ActivationStore(options.folder / mode), logged)
    for kind, count in checks.made.items():
        print(f"{kind}: {count - checks.failed[kind]} of {count} right")
    if checks.failed:
        raise SystemExit("Some checks failed.")


if __name__ == "__main__":
    main()
