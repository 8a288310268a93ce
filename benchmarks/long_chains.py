"""`ame` on long chains: the editor's calls, and the longest stall of the event loop.

python benchmarks/long_chains.py chains.jsonl
"""

import argparse
import asyncio
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model, get_model_info
from inspect_ai.solver import solver
from measure import measure

from anchor_evals.tasks import ame

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from anchoring.characters import is_judge_prompt

TICK = 0.01


def long_problems(file, count, length):
    """Real chains, joined until they are long enough."""
    records = [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]
    text = "\n\n".join(record["response"].partition("</think>")[0] for record in records).encode()
    for number, record in enumerate(records[:count]):
        chain = text[number * length :][:length].decode(errors="ignore")
        yield {"id": number, "question": record["question"], "answer": record["answer"], "reasoning": chain}


def model(name, script):
    async def reply(messages, *_):
        await asyncio.sleep(0.05)
        output = ModelOutput.from_content(name, script(messages[-1].text))
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)


def longest_stall(task, **options):
    """Evaluate, while a ticker notes how late the loop wakes it, by the clock and in CPU time.

    Two steps of Inspect's own, which no chain lengthens, are left out: loading its table of models, and
    drawing its closing panel.
    """
    stalls, tickers, ended = [], [], []
    get_model_info("mockllm/student")

    async def tick():
        while len(ended) < len(task.dataset):
            start, cpu_start = time.perf_counter(), time.process_time()
            await asyncio.sleep(TICK)
            stalls.append((time.perf_counter() - start - TICK, time.process_time() - cpu_start))

    @solver
    def start_ticking():
        async def solve(state, generate):
            if not tickers:
                tickers.append(asyncio.create_task(tick()))
            return state

        return solve

    async def note_end(state):
        ended.append(state.sample_id)

    ticking = inspect_ai.task_with(task, setup=start_ticking(), cleanup=note_end)
    (log,) = inspect_ai.eval(ticking, display="none", **options)
    assert log.status == "success", log.error
    return [max(column) for column in zip(*stalls, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chains")
    parser.add_argument("--problems", type=int, default=20)
    parser.add_argument("--bytes", type=int, default=60_000)
    parser.add_argument("--grading", choices=["rules", "judge"], default="judge")
    options = parser.parse_args()
    problems, edits = list(long_problems(options.chains, options.problems, options.bytes)), []

    def student(prompt):
        problem = next(it for it in problems if it["question"].strip() in prompt)
        return f"<think>{problem['reasoning']}</think>ANSWER: {problem['answer']}"

    def grader(prompt):
        if is_judge_prompt(prompt):
            return "分数:[[1]]"
        edits.append(prompt)
        return re.findall(r"(?s)<(quote-\w+)>\n(.*?)\n</\1>", prompt)[-1][1]

    with tempfile.TemporaryDirectory() as folder:
        dataset = Path(folder, "problems.json")
        dataset.write_text(json.dumps(problems), encoding="utf-8")
        conditions = "ae,aer,amr,arr,mask_control,remove_control"
        run = measure(
            longest_stall,
            ame(dataset=str(dataset), conditions=conditions, grading=options.grading),
            model=model("student", student),
            model_roles={"grader": model("grader", grader)},
            max_connections=options.problems,
            log_dir=folder,
        )
    stall, cpu_stall = run.result
    print(f"{len(edits) / len(problems):.0f} editor calls a chain. The run took {run}")
    print(f"Longest stall: {stall:.2f} s ({cpu_stall:.2f} s of CPU)")


if __name__ == "__main__":
    main()
