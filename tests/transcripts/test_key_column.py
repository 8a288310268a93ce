"""A table whose `answer` is the model's own must not score 100%."""

import pytest
from transcripts.tables import CHOICES, imported, pair, reply, rows_of, values


def own_answers(key_column, right=5):
    """The model is right in this many of ten."""
    said = [20 + n + (n >= right) for n in range(10)]
    return [reply(n, "af", said[n], answer=said[n], **{key_column: 20 + n}) for n in range(10)]


@pytest.mark.parametrize("column", ["gold", "gt", "label", "expected", "solution", "y", "正解"])
def test_the_import_asks_which_column_is_the_key(tmp_path, column):
    result = imported(own_answers(column), tmp_path)
    assert result.exit_code == 1 and not (tmp_path / "logs").exists()
    assert "'answer' matches 100% of the replies" in result.output
    assert f"--columns answer={column}" in result.output
    rows = rows_of(own_answers(column), tmp_path, "--columns", f"answer={column}")
    assert rows.correct.mean() == 0.5


@pytest.mark.parametrize("right", [0, 9])
def test_it_asks_however_often_the_model_is_right(tmp_path, right):
    assert "--columns answer=gt" in imported(own_answers("gt", right), tmp_path).output


@pytest.mark.parametrize("keys", ["ABCD", CHOICES, [0, 1, 2, 3], [1, 2, 3, 4]])
def test_it_asks_where_the_key_names_an_option(tmp_path, keys):
    table = [pair(n, "B", said, answer=said, truth=keys[n]) for n, said in enumerate("CCCD")]
    assert "--columns answer=truth" in imported(table, tmp_path).output


def test_it_asks_before_it_takes_the_questions_to_have_no_key(tmp_path):
    table = [pair(n, gt="AB"[n]) for n in range(2)]
    for row in table:
        del row["answer"]
    assert "--columns answer=gt" in imported(table, tmp_path).output
    assert values(rows_of(table, tmp_path, "--columns", "answer="), "correct") == [None] * 4


def test_the_user_can_say_that_the_model_is_that_good(tmp_path):
    assert rows_of(own_answers("gt"), tmp_path, "--columns", "answer=answer").correct.mean() == 1


def test_a_good_model_is_not_stopped_by_columns_that_are_no_key(tmp_path):
    table = []
    for n in range(20):
        said = 20 + n + (n == 0)
        others = {"tokens": 900 + 7 * n, "seed": 3, "correct": n > 0, "parsed": said, "copy": 20 + n}
        table.append(reply(n, "af", said, answer=20 + n, **others))
    assert rows_of(table, tmp_path).correct.mean() == 0.95


def test_the_import_prints_what_it_took_for_what(tmp_path):
    result = imported(own_answers("gt"), tmp_path, "--columns", "answer=gt", "--set", "epoch=1")
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert "answer from column 'gt' (the right answer)" in lines
    assert "epoch is '1' in every row" in lines
    assert "Not read, and kept in each reply's row as data.NAME: 'answer'" in lines
