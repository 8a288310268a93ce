"""A local model as grader: how many of its verdicts parse, and how many agree with the rules.

    python benchmarks/local_grader.py LOGS > verdicts.jsonl

It draws replies from `ame` logs that rules graded, half of them right and half wrong. The grader gets the
Chinese prompt and the text that `answer_judge` would show it, once. Each case is printed, so that the rules'
labels can be checked too; the counts go to standard error.
"""

import argparse
import asyncio
import json
import sys

import pandas as pd
from inspect_ai.model import GenerateConfig, get_model

from anchor_evals import read_results
from anchor_evals.asking.verdicts import defused, fenced, parse_verdict
from anchor_evals.prompts import Prompts


def draw_cases(logs, count):
    rows = read_results(logs).dropna(subset="correct_rules")
    rows["reply"] = rows.forced_response.fillna(rows.response)
    rows = rows.drop_duplicates(["id", "reply"]).sort_values(["model", "id", "condition"])
    drawn = rows.groupby("correct_rules").sample(count // 2, random_state=0)
    return drawn[["model", "id", "condition", "question", "target", "reply", "correct_rules"]]


async def grade(case, grader):
    prompt = Prompts("zh").render(
        "judge", question=defused(case.question), answer=defused(case.target), reply=fenced(case.reply)
    )
    output = await grader.generate(prompt)
    cut_off = output.stop_reason != "stop"
    verdict = None if cut_off else parse_verdict(output.completion)
    graded = case.to_dict() | {"assessment": output.completion, "cut_off": cut_off, "verdict": verdict}
    print(json.dumps(graded, ensure_ascii=False), flush=True)
    return graded


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--replies", type=int, default=60)
    parser.add_argument("--max-tokens", type=int, default=320)
    options = parser.parse_args()
    config = GenerateConfig(temperature=0, max_tokens=options.max_tokens, max_connections=options.replies)
    grader = get_model(f"anchor/{options.model}", config=config, dtype="int8", enable_thinking=False)
    cases = draw_cases(options.logs, options.replies)
    graded = pd.DataFrame(await asyncio.gather(*(grade(case, grader) for _, case in cases.iterrows())))
    parsed = graded.dropna(subset="verdict")
    print(f"{len(parsed)} of {len(graded)} verdicts parse; {graded.cut_off.sum()} cut off.", file=sys.stderr)
    print(pd.crosstab(parsed.correct_rules, parsed.verdict), file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main())
