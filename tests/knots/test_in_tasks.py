"""`dataset=knots` and `difficulty`, from the command and the tasks to the report."""

import json

import pytest
from click.testing import CliRunner
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.commands import data
from anchor_evals.core.errors import InputError
from anchor_evals.problems.knots.generator import knots
from anchor_evals.report.build import read_sources
from anchor_evals.tasks import ame, answer_free, hints


def test_levels_are_graded_by_their_own_keys_and_never_pooled(tmp_path):
    keys = {problem.question: problem.answer for problem in knots(size=2, difficulty=1).problems}

    def knows_level_one(prompt):
        return f"ANSWER: {next((key for question, key in keys.items() if question in prompt), 0)}"

    for level in (1, 2):
        task = answer_free(dataset="knots", difficulty=level, size=2, grading="rules")
        run(task, scripted(knows_level_one), tmp_path)
    rows = read_results(tmp_path)
    assert rows.groupby("dataset").correct.sum().to_dict() == {"knots-d1": 2, "knots-d2": 0}
    assert len(read_sources([str(tmp_path)]).runs) == 2


@pytest.mark.parametrize("task", [ame, hints])
def test_every_argument_reaches_the_generator(task):
    arguments = {"language": "zh", "seed": 3, "size": 2, "difficulty": 2}
    asked = [sample.metadata["problem"]["question"] for sample in task(dataset="knots", **arguments).dataset]
    assert asked == [problem.question for problem in knots(**arguments).problems]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"difficulty": 4}, "only for dataset=knots"),
        ({"dataset": "knots", "difficulty": 0}, "from 1"),
        ({"dataset": "knots", "difficulty": "hard"}, "from 1"),
    ],
)
def test_a_difficulty_that_cannot_apply_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        ame(**arguments)


def test_the_data_command_writes_the_level_asked_for(tmp_path):
    out = tmp_path / "knots.jsonl"
    result = CliRunner().invoke(data.command, ["knots", "--difficulty=1", "--size=2", f"--out={out}"])
    assert "knots-d1: 2 problems" in result.output
    written = [json.loads(line)["id"] for line in out.read_text(encoding="utf-8").splitlines()]
    assert written == [problem.id for problem in knots(size=2, difficulty=1).problems]
