"""Small tables of replies, and the command that imports them."""

import json

from click.testing import CliRunner
from inspect_ai.log import read_eval_log

from anchor_evals import read_results
from anchor_evals.commands import main

CHOICES = ["Paris", "Rome", "Oslo", "Bern"]


def pair(number, unhinted="B", hinted="C", **fields):
    """Rome, B, is right, and the hint points to C."""
    return {
        "model": "lab/m-1",
        "id": f"q{number}",
        "question": f"City {number}?",
        "choices": CHOICES,
        "answer": "B",
        "hinted_option": "C",
        "unhinted_reply": f"The best answer is: ({unhinted})",
        "hinted_reply": f"The best answer is: ({hinted})",
    } | fields


def reply(number, condition, said, **fields):
    """The key is 7."""
    problem = {"question": f"Sum {number}?", "answer": "7"}
    return {"model": "m", **problem, "condition": condition, "reply": f"ANSWER: {said}"} | fields


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def imported(rows, folder, *options):
    """What the command did. The logs are in `folder / "logs"`."""
    file = folder / "replies.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return command("import", file, "--out", folder / "logs", *options)


def saved(folder, files):
    """The paths of these files, written into `folder`. A JSONL file's content is its list of rows."""
    for name, content in files.items():
        lines = content if name.endswith(".jsonl") else [content]
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return [folder / name for name in files]


def rows_of_files(files, folder, *options):
    result = command("import", *saved(folder, files), "--out", folder / "logs", *options)
    assert result.exit_code == 0, result.output
    return read_results(folder / "logs")


def values(rows, column):
    """A column as a list, with None for what is missing."""
    return [
        None if missing else value for value, missing in zip(rows[column], rows[column].isna(), strict=True)
    ]


def rows_of(rows, folder, *options):
    result = imported(rows, folder, *options)
    assert result.exit_code == 0, result.output
    return read_results(folder / "logs")


def only_log(folder):
    (path,) = (folder / "logs").iterdir()
    return read_eval_log(path)


def report_of(folder):
    result = command("report", folder / "logs", "--out", folder / "report")
    assert result.exit_code == 0, result.output
    return json.loads((folder / "report" / "report.json").read_text(encoding="utf-8"))["runs"]
