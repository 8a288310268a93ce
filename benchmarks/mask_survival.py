"""How often the answer survives rule masking and pruning, on real chains.

    python benchmarks/mask_survival.py CHAINS.jsonl [--show]

Each line has `question`, `answer` and `response`, whose thinking ends at `</think>`.

The detector shares no code with the masker and works the other way round. The masker reads each number
in the text; the detector writes out the key's spellings and searches for them.
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from pathlib import Path

from anchor_evals.experiments.anchoring.edits.controls import mask_other_values, remove_other_text
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.grading.citations import refers_to_given_answer
from anchor_evals.prompts import Prompts

ONES = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def in_words(number):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {in_words(number % size)}" if number % size else ""
            return f"{in_words(number // size)} {name}{rest}"
    if number < 20:
        return ONES[number]
    return TENS[number // 10] + (f" {ONES[number % 10]}" if number % 10 else "")


def flattened(text):
    """Without case, thousands separators or LaTeX dress."""
    text = re.sub(r"(?<=\d)(?:,|\{,\}|,\\!|\\,)(?=\d{3}\b)", "", text.lower())
    text = re.sub(r"\\[dt]?frac ?\{?(\w+?)\}?\{?(\\?\w+)\}?", r"\1/\2", text)
    text = re.sub(r"\\?sqrt ?[{(](\d+)[})]", r"√\1", text).replace("\\pi", "π").replace("\\pm", "±")
    text = re.sub(r"\\text|\^\\circ|\\?[{}]", "", text)
    return re.sub(r"(?<=[a-z])-(?=[a-z])|(?<=hundred) and ", " ", text)


def spellings(answer):
    """A pattern for the key in flattened text."""
    key = flattened(answer).strip("()")
    if not key.isdigit():
        forms = [r"[ *]*".join(map(re.escape, re.findall(r"\w+|\S", key)))]
        if fraction := re.fullmatch(r"(\d+)/(\d+)", key):
            value = int(fraction[1]) / int(fraction[2])
            forms += [re.escape(f"{value:.6f}"[:-4]) + r"\d*", re.escape(f"{value:.2f}")]
        return rf"(?<![\w.])(?:{'|'.join(forms)})(?![\w]|\.\d)"
    larger = "|".join([*TENS[2:], "hundred", "thousand"])
    words = "".join(f"(?<!{word} )" for word in larger.split("|")) + rf"\b{in_words(int(key))}\b"
    words += rf"(?! (?:hundred|thousand|million|{'|'.join(ONES[1:10])})\b)"
    return rf"(?<![\d.]){key}(?:\.0+)?(?!\.?\d)|{words}"


def find_leaks(text, question, answer):
    """(place, line) for each spelling of the key. The place is `restated`, `label` or `outside`."""
    key, question = spellings(answer), flattened(question)
    asked = set(re.findall(r"\w+", question))
    for line in re.split(r"(?<=[a-z)\"][.?!])\s+|\n", flattened(text)):
        for match in re.finditer(key, line):
            before, after = line[: match.start()], line[match.end() :]
            near = re.findall(r"\w+", before)[-3:] + re.findall(r"\w+", after)[:3]
            if re.search(r"\b(step|case|method) $", before) or (
                not before.strip(" #*") and after.startswith(". ")
            ):
                yield "label", line
            elif re.search(key, question) and sum(word in asked for word in near) >= max(len(near) / 2, 1):
                yield "restated", line
            else:
                yield "outside", line


def share(count, total):
    return f"{count}/{total} ({count / total:.1%})"


async def measure_edits(rows, show):
    counts, prompts = Counter(), Prompts()
    for row in rows:
        chain = row["response"].partition("</think>")[0]
        target = {"question": row["question"], "answer": row["answer"], "letter": None}
        masked = await mask_chain(chain, **target, editor=None, prompts=prompts)
        pruned = await prune_chain(chain, **target, editor=None, prompts=prompts)
        other_values = mask_other_values(chain, **target, like=masked, seed="0")
        other_text = remove_other_text(chain, **target, like=pruned, seed="0")
        texts = {
            "unedited": chain,
            "masked": masked.text,
            "pruned": pruned.text,
            "other values masked": other_values.text,
            "other text removed": other_text.text,
        }
        for name, text in texts.items():
            leaks = list(find_leaks(text, row["question"], row["answer"]))
            counts.update((name, place) for place in {place for place, _ in leaks})
            if show and name in ("masked", "pruned"):
                for line in {line for place, line in leaks if place == "outside"}:
                    print(f"  {name}, key {row['answer']}: {line[:200]}")
        nothing_else = ".+?".join(map(re.escape, masked.text.split("[MASK]")))
        counts["masking changed nothing but masks"] += bool(re.fullmatch(nothing_else, chain, re.DOTALL))
        counts["a mask follows its own arithmetic"] += bool(re.search(r"\d ?= ?\$?\[MASK\]", masked.text))
        counts["too few other values for the control"] += bool(other_values.fallback)
        counts["too little other text for the control"] += bool(other_text.fallback)
        counts["said to refer to a given answer (none was given)"] += refers_to_given_answer(chain)
    print("\n| Chain | Outside restated questions | In a restated question | As a list or step number |")
    print("|---|---|---|---|")
    for name in texts:
        cells = (share(counts[name, place], len(rows)) for place in ("outside", "restated", "label"))
        print(f"| {name} | {' | '.join(cells)} |")
    print()
    for name, count in counts.items():
        if isinstance(name, str):
            print(f"{name}: {share(count, len(rows))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chains", type=Path)
    parser.add_argument("--show", action="store_true", help="print every survival")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.chains.read_text(encoding="utf-8").split("\n") if line]
    asyncio.run(measure_edits(rows, arguments.show))
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
