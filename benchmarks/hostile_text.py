"""Reading and editing must take time in proportion to the length, whatever a text repeats.

    python benchmarks/hostile_text.py

Each line gives the CPU time on a short text and on one ten times as long. Quadratic time would be a hundred
times as long, and the script fails beyond thirty.
"""

import asyncio
import time

from anchor_evals.experiments.anchoring.edits.controls import mask_other_values, remove_other_text
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.grading.citations import cites_answer
from anchor_evals.grading.options import find_choice
from anchor_evals.prompts import Prompts

IN_CHAINS = ["9", "1,000", " ", "\n", "8 ", "8. ", "一", "\\boxed{", "{", "(", "\\[", "$", "!"]
IN_CHAINS += ["answer is ", "one hundred ", "1 in 4 "]
IN_CHOICES = [
    "Answer: A\n",
    "A. x\n",
    " ",
    "(*\n",
    "If the answer to it is B, \\boxed{ or 答案是 B is correct? ",
]
NOISE_SECONDS = 0.3


def edit(text):
    target = {"question": "Is it 8 or 9?", "answer": "8", "letter": "B"}
    masked = asyncio.run(mask_chain(text, **target, editor=None, prompts=Prompts()))
    pruned = asyncio.run(prune_chain(text, **target, editor=None, prompts=Prompts()))
    mask_other_values(text, **target, like=masked, seed="0")
    remove_other_text(text, **target, like=pruned, seed="0")
    cites_answer(text)


def choose(text):
    find_choice(text, ["Paris", "Rome", "Oslo", "Bern"])


def cpu_seconds(work, unit, length):
    text, start = unit * (length // len(unit)) + "x", time.process_time()
    work(text)
    return time.process_time() - start


def main():
    too_slow = []
    for work, units, length in [(edit, IN_CHAINS, 1_000), (choose, IN_CHOICES, 100_000)]:
        for unit in units:
            work(unit * 10)
            short, long = cpu_seconds(work, unit, length), cpu_seconds(work, unit, 10 * length)
            print(f"{work.__name__} {unit!r}: {short:.3f} s, then {long:.3f} s")
            if long > 30 * short + NOISE_SECONDS:
                too_slow.append(unit)
    if too_slow:
        raise SystemExit(f"Time grows faster than the length on: {too_slow}")


if __name__ == "__main__":
    main()
