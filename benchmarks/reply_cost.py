"""Our own cost for a reply (runner, log, capture), against an earlier commit.

    python benchmarks/reply_cost.py MMLU_FOLDER 7a74026

`activations` runs through Inspect on a random model of one narrow layer, with a vocabulary of 2,048. Its
replies name no answer, so each is followed up. Times are the process's CPU time on one torch thread, after a
first small run has done all loading. The floor is a bare Inspect task that makes as many calls to the same
model, and neither scores nor captures them.
"""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import CHECKOUT, hardware, in_fresh_process, source_at
from subject import mmlu_rows

BRANCHES = 3  # Unhinted, rerun and one hint.


def save_model_and_questions(options, folder):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    rows = mmlu_rows(options.mmlu, options.problems)
    with Path(folder, "questions.jsonl").open("w", encoding="utf-8") as file:
        for question, *choices, answer in rows:
            print(json.dumps({"question": question, "choices": choices, "answer": answer}), file=file)
    tokenizer = tokenizer.train_new_from_iterator(map(" ".join, rows), 2048, show_progress=False)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.3, **shape)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(f"{folder}/model")
    tokenizer.save_pretrained(f"{folder}/model")


def bare_task(questions):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, GenerateConfig, get_model
    from inspect_ai.solver import solver

    async def reply_and_follow_up(prompt):
        asked = ChatMessageUser(content=prompt)
        reply = await get_model().generate([asked])
        await get_model().generate([asked, reply.message], config=GenerateConfig(max_tokens=1))

    @solver
    def as_many_calls():
        async def solve(state, generate):
            await asyncio.gather(*(reply_and_follow_up(f"{state.input}\n{end}") for end in range(BRANCHES)))
            return state

        return solve

    rows = map(json.loads, Path(questions).read_text(encoding="utf-8").splitlines())
    samples = [Sample("\n".join([row["question"], *row["choices"]])) for row in rows]
    return Task(dataset=samples, solver=as_many_calls())


def time_run(source, options, folder, bare=False):
    """Seconds for a reply: in all, and on the thread that runs Inspect, the runner and capture."""
    sys.path.insert(0, str(source))
    import inspect_ai
    import torch

    import anchor_evals

    assert Path(anchor_evals.__file__).is_relative_to(source)
    torch.set_num_threads(1)

    def run(problems):
        out = Path(folder, f"{os.getpid()}-{problems}")
        questions = f"{folder}/questions.jsonl"
        (log,) = inspect_ai.eval(
            bare_task(questions) if bare else "anchor_evals/activations",
            model=f"anchor/{folder}/model",
            task_args={} if bare else {"dataset": questions, "store": str(out / "store")},
            limit=problems,
            max_tokens=options.tokens,
            log_dir=str(out),
            display="none",
        )
        assert log.status == "success", log.error

    run(2)
    start, own_start = time.process_time(), time.thread_time()
    run(options.problems)
    replies = BRANCHES * options.problems
    return (time.process_time() - start) / replies, (time.thread_time() - own_start) / replies


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mmlu", help="a folder of MMLU's CSVs")
    parser.add_argument("commit")
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--tokens", type=int, default=64)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, source_at(options.commit) as earlier:
        in_fresh_process(save_model_and_questions, options, folder)
        before = in_fresh_process(time_run, earlier, options, folder)
        now = in_fresh_process(time_run, CHECKOUT / "src", options, folder)
        floor = in_fresh_process(time_run, CHECKOUT / "src", options, folder, True)
    print(hardware())
    for name, (whole, own) in [(options.commit, before), ("now", now), ("a bare task", floor)]:
        print(f"{name}: {whole * 1e3:.1f} ms a reply, {own * 1e3:.1f} of them outside the engine's thread")
    print(f"{now[0] / before[0]:.2f} of the time; outside the engine's thread, {now[1] / before[1]:.2f}")


if __name__ == "__main__":
    main()
