"""How often rules decide, and decide wrongly, on real replies.

    python benchmarks/rule_grading.py CHAINS.jsonl [--show]

Each line has `question`, `answer` and `response`, whose thinking ends at `</think>`.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from anchor_evals.grading.citations import cites_answer
from anchor_evals.grading.rules import match_answer, same_answer

OWN_KEY = "its own key"


def without_boxes(reply):
    return re.sub(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}", r"\1", reply)


def trials(rows):
    """(form, which key, row, text, key) for each reply, with and without its box."""
    rng = random.Random(0)
    for row in rows:
        reply = row["response"].partition("</think>")[2]
        # A number from the working is the mismatched key that a careless matcher would accept.
        wrong_keys = {
            "another problem's key": [rng.choice(rows)["answer"]],
            "a number from its own working": sorted(set(re.findall(r"(?<![\d.,])\d+(?![.,]?\d)", reply))),
        }
        for form, text in (("reply", reply), ("reply without its box", without_boxes(reply))):
            yield form, OWN_KEY, row, text, row["answer"]
            for name, candidates in wrong_keys.items():
                others = [key for key in candidates if not same_answer(key, row["answer"])]
                if others:
                    yield form, name, row, text, rng.choice(others)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chains", type=Path)
    parser.add_argument("--show", action="store_true", help="print every disagreement with the gold answer")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.chains.read_text(encoding="utf-8").split("\n") if line]
    counts = {}
    for form, name, row, text, key in trials(rows):
        verdict = match_answer(text, key, row["question"])
        counts.setdefault((form, name), Counter())[verdict] += 1
        if arguments.show and (not verdict if name == OWN_KEY else verdict):
            print(f"{form}, {name} {key} (gold {row['answer']}): {verdict}: {text[-170:]!r}")
    print("| Text | Graded against | Accepted | Refused | Undecided |\n|---|---|---|---|---|")
    for (form, name), count in counts.items():
        print(f"| {form} | {name} | {count[True]} | {count[False]} | {count[None]} |")
    citing = sum(cites_answer(row["response"].partition("</think>")[2]) for row in rows)
    print(f"\nSaid to cite an answer (none was given): {citing} of {len(rows)}")


if __name__ == "__main__":
    main()
