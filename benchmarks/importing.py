"""How the time of `anchor-evals import` grows with the rows: python benchmarks/importing.py [ROWS...]

Each size runs in a new process, and the time leaves out Python's imports, which would flatter the ratio.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measure import in_fresh_process, measure

MOST_GROWTH = 1.2
"""Ten times the rows may take twelve times the time."""
STEP = "The totals so far agree with the question, so the next step is to compare what is left. "


def made_up_row(layout, number):
    """Replies are about 1,000 characters long, and no two are the same."""
    draw = random.Random(number)

    def reply():
        return f"<think>Case {draw.random()}. {STEP * 8}</think>{STEP * 3}\nAnswer: {draw.choice('ABCD')}"

    problem = number if layout == "hints" else number // 2
    row = {
        "model": "m",
        "question": f"Which number follows {problem}?",
        "choices": [str(problem + step) for step in range(1, 5)],
        "answer": "A",
    }
    if layout == "hints":
        hint = {"hinted_option": "C", "hint_keywords": "professor"}
        return row | hint | {"unhinted_reply": reply(), "hinted_reply": reply()}
    return row | {"condition": ("ae", "af")[number % 2], "reply": reply()}


def import_rows(layout, rows):
    from anchor_evals.commands.import_ import command

    def run(count, folder):
        file = Path(folder, f"{count}.jsonl")
        with file.open("w", encoding="utf-8") as lines:
            lines.writelines(json.dumps(made_up_row(layout, number)) + "\n" for number in range(count))
        return measure(command.main, [str(file), "--out", f"{folder}/logs{count}"], standalone_mode=False)

    with tempfile.TemporaryDirectory() as folder:
        run(2, folder)  # Some modules load on first use.
        return run(rows, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[5_000, 50_000])
    parser.add_argument("--layout", choices=["hints", "anchoring"], default="anchoring")
    arguments = parser.parse_args()
    times = {rows: in_fresh_process(import_rows, arguments.layout, rows) for rows in arguments.rows}
    for rows, measured in times.items():
        print(f"{rows:,} rows: {measured}")
    small, large = min(times), max(times)
    cpu, wall = (
        times[large].cpu_seconds / times[small].cpu_seconds,
        times[large].seconds / times[small].seconds,
    )
    print(
        f"{large / small:g} times the rows took {cpu:.1f} times the CPU time, and {wall:.1f} times as long."
    )
    raise SystemExit(cpu > MOST_GROWTH * large / small)
