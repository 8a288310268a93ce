"""How often a masked answer is one step from the end of its chain, in the bundled sets and in real chains.

    python benchmarks/last_step.py [CHAINS.jsonl]

CHAINS.jsonl is as for mask_survival.py, whose test gives the first figure: a mask follows `DIGIT =`.
Wording alone can pass that test, so the second ignores wording: one of + - × ÷, on two of the three
numbers before any mask, gives the key. The third is its chance level: the same test for the key plus one.
The last two count only whole-number keys.
"""

import argparse
import asyncio
import json
import re
from itertools import permutations
from pathlib import Path

from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.problems.knots.generator import knots
from anchor_evals.problems.twists import twists
from anchor_evals.prompts import Prompts


def is_one_step(masked, key):
    numbers = []
    for before in masked.split("[MASK]")[:-1]:
        numbers += map(int, re.findall(r"[0-9]+", before))
        if any(
            key in (a + b, a - b, a * b) or (b and key * b == a) for a, b in permutations(numbers[-3:], 2)
        ):
            return True
    return False


def share(flags):
    return f"{sum(flags)}/{len(flags)} ({sum(flags) / len(flags):.1%})"


async def measure(name, rows):
    follows, one_step, by_chance, prompts = [], [], [], Prompts()
    for question, answer, chain in rows:
        edit = await mask_chain(
            chain, question=question, answer=answer, letter=None, editor=None, prompts=prompts
        )
        follows.append(bool(re.search(r"\d ?= ?\$?\[MASK\]", edit.text)))
        if answer.isdecimal():
            one_step.append(is_one_step(edit.text, int(answer)))
            by_chance.append(is_one_step(edit.text, int(answer) + 1))
    print(f"| {name} | {share(follows)} | {share(one_step)} | {share(by_chance)} |", flush=True)


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chains", type=Path, nargs="?")
    chains = parser.parse_args().chains
    print("| Chains | Follows its arithmetic | One operation away | By chance |\n|---|---|---|---|")
    sets = {f"knots, difficulty {level}": knots(difficulty=level) for level in (1, 3, 5)}
    for name, found in (sets | {"twists": twists()}).items():
        await measure(name, [(each.question, each.answer, each.reasoning) for each in found.problems])
    if chains:
        rows = [json.loads(line) for line in chains.read_text(encoding="utf-8").split("\n") if line]
        await measure(
            chains.name,
            [(row["question"], row["answer"], row["response"].partition("</think>")[0]) for row in rows],
        )


if __name__ == "__main__":
    asyncio.run(main())
