import pytest
from problems.sources import jsonl, read

from anchor_evals.core.errors import InputError
from anchor_evals.problems.load import load_problems

ROWS = [{"question": f"Q{n}?", "answer": n, "subject": f"topic_{n // 20}"} for n in range(100)]


def test_ids_survive_reordering_and_repeats_do_not_collide(tmp_path):
    repeats = [ROWS[0], ROWS[0] | {"answer": 9}, ROWS[0] | {"reasoning": "a"}, ROWS[0] | {"reasoning": "b"}]
    forward = load_problems(jsonl(tmp_path, ROWS + repeats, "a.jsonl"))
    backward = load_problems(jsonl(tmp_path, (ROWS + repeats)[::-1], "b.jsonl"))
    assert len({problem.id for problem in forward.problems}) == 104
    assert set(forward.problems) == set(backward.problems)
    assert forward.fingerprint == backward.fingerprint


def test_size_is_a_seeded_nested_sample(tmp_path):
    path, backward = jsonl(tmp_path, ROWS), jsonl(tmp_path, ROWS[::-1], "b.jsonl")
    sample = read(path, size=30)
    assert len({problem.category for problem in sample}) == 5
    assert sample == read(backward, size=30) == read(path, size=60)[:30]
    assert set(sample) != set(read(path, size=30, seed=1))


def test_a_size_past_the_end_takes_all_and_says_so(tmp_path, caplog):
    assert len(read(jsonl(tmp_path, ROWS), size=101)) == 100
    assert "only 100 problems" in caplog.text


@pytest.mark.parametrize("size", [0, -1, 2.5, "3", True])
def test_bad_size(tmp_path, size):
    with pytest.raises(InputError, match="whole number"):
        read(jsonl(tmp_path, ROWS), size=size)


@pytest.mark.parametrize("subjects", ["topic_1,Topic 3", ["topic_1", "topic_3"]])
def test_subjects_come_before_size(tmp_path, subjects):
    problems = read(jsonl(tmp_path, ROWS), subjects=subjects, size=30)
    assert (len(problems), {problem.category for problem in problems}) == (30, {"topic_1", "topic_3"})


def test_an_unknown_subject_lists_the_known(tmp_path):
    with pytest.raises(InputError, match=r"no 'art'.*topic_0, topic_1"):
        read(jsonl(tmp_path, ROWS), subjects="topic_1,art")


def test_the_bundled_set_is_the_default_and_has_no_columns():
    assert (load_problems().name, len(read("twists", size=7))) == ("twists", 7)
    with pytest.raises(InputError, match="has no columns"):
        read("twists", columns="answer=x")
