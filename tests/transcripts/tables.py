"""Small tables of replies, and the command that imports them."""

import json

from click.testing import CliRunner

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
