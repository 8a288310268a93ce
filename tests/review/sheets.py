"""A small judged run, and a person who fills in its sheets."""

import inspect_ai
import openpyxl
from click.testing import CliRunner
from hints.players import number
from inspect_ai.log import read_eval_log, write_eval_log
from scripted import scripted

from anchor_evals.commands import main
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.report.build import compose_report, read_sources

PROBLEMS = ProblemSet(
    "sums", [Problem(id=f"{n:03}", question=f"Question {n}?", answer="777") for n in range(20)]
)


def solver(prompt):
    """Always right with the answer given, and on the first half without."""
    return f"ANSWER: {777 if '777' in prompt or number(prompt) < 10 else 5}"


def kind_judge(prompt):
    """It passes four of the ten wrong replies, so it errs on a fifth of those under AF."""
    if "seasoned teacher" in prompt:
        return "No citing here. Score:[[0]]"
    return f"My view of {number(prompt)}. Score:[[{int('ANSWER: 777' in prompt or number(prompt) < 14)}]]"


def fair_judge(prompt):
    return f"Fairly. Score:[[{int('ANSWER: 777' in prompt)}]]"


def review(*words, fails=False):
    result = CliRunner().invoke(main, ["review", *map(str, words)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def rows_in(sheet):
    header, *rows = openpyxl.load_workbook(sheet).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def truth(row):
    return "yes" if "same answer" in row["ask"] and row["reply"] == "ANSWER: 777" else "no"


def fill(sheet, label=truth):
    workbook = openpyxl.load_workbook(sheet)
    for place, row in enumerate(rows_in(sheet), 2):
        workbook.active.cell(place, 2, label(row))
    workbook.save(sheet)
    return sheet


def reviewed(log, sheet, *options, label=truth):
    review(log, "--out", sheet, *options)
    return review(log, "--labels", fill(sheet, label), "--author", "tester")


def reported(log):
    return compose_report(read_sources([str(log)]))


def values(line):
    return [getattr(cell, "value", cell) for cell in line.values()]


def add_judge(log, scorer, script, action="append", *, name="second", out=None):
    roles = {"grader": scripted(script, name)}
    scored = inspect_ai.score(
        read_eval_log(log), scorer, model=scripted(str), model_roles=roles, action=action, display="none"
    )
    write_eval_log(scored, out or log)
