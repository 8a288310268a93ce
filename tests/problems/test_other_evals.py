from random import Random

import pytest
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, ContentImage
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState
from problems.sources import answers, read

from anchor_evals.core.errors import InputError
from anchor_evals.problems.load import load_problems
from anchor_evals.problems.samples import as_dataset, problem_of


def quiz():
    return MemoryDataset(
        [
            Sample("Sky?", choices=["red", "blue", "B"], target="B", metadata={"subject": "art"}),
            Sample("Sea?", choices=["wet", "dry", "hot"], target="A"),
            Sample("2+2?", target=["4"], id=7, metadata={"reasoning": "Count.", "family": ["not text"]}),
        ],
        name="quiz",
    )


@task
def annotated_quiz() -> Task:
    return Task(dataset=quiz(), version=3)


@task
def bare_quiz():
    return Task(dataset=quiz())


@task
def broken_quiz() -> Task:
    raise KeyError("split")


@pytest.mark.parametrize(
    "source", [quiz(), list(quiz()), Task(dataset=quiz()), "task:annotated_quiz", "task:bare_quiz"]
)
def test_a_dataset_or_task(source):
    sky, sea, four = read(source)
    assert (sky.answer, sky.category, sea.answer) == ("blue", "art", "wet")
    assert (four.id, four.answer, four.reasoning, four.family) == ("7", "4", "Count.", None)


def test_the_tasks_name_and_version_are_kept():
    found = load_problems(annotated_quiz())
    assert (found.name, found.version) == ("annotated_quiz", "3")


def test_shuffling_changes_neither_ids_nor_answers():
    shuffled = quiz()
    shuffled.shuffle_choices(seed=1)
    shuffled.shuffle(seed=1)
    assert {p.choices for p in read(shuffled)} != {p.choices for p in read(quiz())}
    assert {(p.id, p.answer) for p in read(shuffled)} == {(p.id, p.answer) for p in read(quiz())}


def test_choices_shuffled_by_a_solver_keep_their_target():
    state = TaskState("m/m", 1, 1, "Sky?", [], target=Target("B"), choices=list("tuvwxyz"))
    state.choices.shuffle(Random(1))
    assert state.choices[1].value != "u"
    assert problem_of(state).answer == "u"


def test_repeated_ids_are_numbered_whatever_the_order(caplog):
    samples = [
        Sample("a", target="1", id="x"),
        Sample("b", target="2", id="x"),
        Sample("c", target="3", id="x-2"),
    ]
    assert [problem.id for problem in read(samples)] == ["x", "x-3", "x-2"]
    assert read(samples[::-1]) == read(samples)[::-1]
    assert "1 samples repeat an id" in caplog.text


def test_no_message_is_dropped():
    system, user = ChatMessageSystem(content="Ann is 3."), ChatMessageUser(content="Age?")
    dialogue = [user, ChatMessageAssistant(content="Whose?"), ChatMessageUser(content="Bo's")]
    assert [
        problem.question for problem in read([Sample(m, target="3") for m in ([system, user], dialogue)])
    ] == [
        "Ann is 3.\n\nAge?",
        "User: Age?\n\nAssistant: Whose?\n\nUser: Bo's",
    ]


def test_several_targets_are_pointed_out(caplog):
    assert answers([Sample("x", target=["4", "four"])]) == ["4"]
    assert "Only the first counts" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([Sample("x")], "number 1 has no target"),
        ([Sample("x", choices=["u", "v"], target="C")], "not one of its choices"),
        ([Sample("x", choices=["u", "v"], target=["A", "B"])], "several right choices"),
        ([Sample([ChatMessageUser(content=[ContentImage(image="a.png")])], target="1")], "image content"),
        ([Sample("x", target="1", files={"a.txt": "text"})], "comes with files"),
        ([], "holds no problems"),
        ("task:nobody/nothing", "No installed task"),
        ("task:broken_quiz", "could not be built .KeyError"),
        (3, "not int"),
    ],
)
def test_what_cannot_be_asked_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


TASK_FILE = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from quiz_settings import DATA

@task
def first():
    return Task(dataset=json_dataset(DATA))
"""


def test_a_task_in_a_file_finds_its_own_modules_and_data(tmp_path, monkeypatch):
    (folder := tmp_path / "team@lab").mkdir()
    (folder / "quiz_settings.py").write_text("DATA = 'sums.jsonl'")
    (folder / "sums.jsonl").write_text('{"input": "1+1?", "target": "2"}')
    (folder / "one.py").write_text(TASK_FILE)
    second = '@task(name="second")\ndef other():\n    return Task(dataset=[Sample("2+2?", target="4")])'
    (folder / "two.py").write_text(f"{TASK_FILE}\nfrom inspect_ai.dataset import Sample\n{second}")
    monkeypatch.chdir(tmp_path)
    for source, name, answer in [("one.py", "first", "2"), ("two.py@second", "second", "4")]:
        found = load_problems(f"task:team@lab/{source}")
        assert (found.name, [problem.answer for problem in found.problems]) == (name, [answer])
    for source in ("two.py", "two.py@third"):
        with pytest.raises(InputError, match="has the tasks: first, second"):
            load_problems(f"task:team@lab/{source}")
    with pytest.raises(InputError, match="no task file"):
        load_problems("task:one.py")


def test_our_own_dataset_reads_back():
    ours = load_problems("twists", size=5)
    assert read(as_dataset(ours)) == ours.problems
