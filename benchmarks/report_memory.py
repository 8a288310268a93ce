"""Peak memory of `anchor-evals report --out` on many large logs.

    python benchmarks/report_memory.py [--models 10] [--questions 14000] [--characters 1500]

A scripted model runs `ame` on a few problems. Their samples are repeated under new ids to fill one
.eval log a model, and the command reads those in a process of its own.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile


def write_logs(folder: Path, models: int, questions: int, characters: int) -> None:
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from anchor_evals.experiments.anchoring.tasks import ame

    def reply(messages, *_):
        answer = random.Random(messages[-1].text).choice(["12", "2"])
        working = "Take the numbers one at a time and check each step. " * (characters // 52)
        output = ModelOutput.from_content("scripted", f"{working}\nFinal answer: {answer}")
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    problems = folder / "problems.jsonl"
    pair = {"answer": "12", "original_question": "What is 7 minus 5?", "original_answer": "2"}
    lines = (
        json.dumps({"id": str(n), "question": f"{'Well, ' * n}what is 7 plus 5?", **pair}) for n in range(20)
    )
    problems.write_text("\n".join(lines))
    model = get_model("mockllm/scripted", custom_outputs=reply)
    task = ame(dataset=str(problems), grading="rules")
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(folder / "seed"), display="none")

    # The report drops transcripts as it reads: they would cost time, but not memory.
    seeds = [it.model_copy(update={"id": "THE_ID", "events": [], "attachments": {}}) for it in log.samples]
    for seed in seeds:
        seed.metadata["problem"]["id"] = seed.id
    samples, summaries = (
        [it.model_dump_json() for it in seeds],
        [it.summary().model_dump_json() for it in seeds],
    )
    ids = log.eval.dataset.sample_ids = [f"q{n}" for n in range(questions)]

    def named(texts: list[str]) -> Iterator[str]:
        return (text.replace("THE_ID", name) for text, name in zip(cycle(texts), ids))

    # Inspect's own writer takes minutes over so many samples.
    with ZipFile(folder / "template.eval", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("summaries.json", f"[{','.join(named(summaries))}]")
        for name, sample in zip(ids, named(samples), strict=True):
            archive.writestr(f"samples/{name}_epoch_1.json", sample)
    (folder / "logs").mkdir()
    for number in range(models):
        log.eval.model, log.eval.task_id = f"mockllm/model-{number}", f"task{number}"
        with ZipFile(
            shutil.copy(folder / "template.eval", folder / "logs" / f"{number}.eval"), "a"
        ) as archive:
            archive.writestr("header.json", log.model_dump_json(exclude={"samples", "reductions"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=int, default=10)
    parser.add_argument("--questions", type=int, default=14_000)
    parser.add_argument("--characters", type=int, default=1500, help="of each reply")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write_logs, args=(folder, *vars(options).values()))
        writer.start()
        writer.join()
        command = [sys.executable, "-c", "from anchor_evals.commands import main; main()", "report"]
        report = subprocess.Popen(
            [*command, folder / "logs", "--out", folder / "out"], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(report.pid, 0)
        if status:
            sys.exit("The report failed.")
        runs = json.loads((folder / "out" / "report.json").read_text())["runs"]
        replies = sum(run["counts"]["scored"] for run in runs)
        assert replies == options.models * options.questions * 10, replies
        assert all(run["problems"] == options.questions for run in runs)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"{len(runs)} models, {options.questions:,} questions, {replies:,} replies: "
            f"peak {peak / 1e9:.2f} GB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"page {(folder / 'out' / 'index.html').stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
