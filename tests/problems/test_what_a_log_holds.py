"""Carried columns, ids and text, all of which must survive in a paid log."""

import datetime
import json

import pyarrow as pa
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from problems.sources import jsonl, read, workbook
from pyarrow import parquet
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.problems.files import write_problems
from anchor_evals.problems.load import load_problems
from anchor_evals.problems.problem import Problem, ProblemSet

ROW = {"question": "One?", "answer": "1"}
OTHERS = {"level": 3, "p": 0.5, "hard": False, "code": "007", "tags": ["é", 2], "gap": "", "none": None}
CARRIED = {"level": 3, "p": 0.5, "hard": False, "code": "007", "tags": '["é", 2]'}


def test_every_source_carries_the_same_values(tmp_path):
    parquet.write_table(pa.Table.from_pylist([ROW | OTHERS | {"tags": '["é", 2]'}]), tmp_path / "a.parquet")
    cells = ROW | OTHERS | {"tags": '["é", 2]'}
    plain = load_problems(jsonl(tmp_path, [ROW], "plain.jsonl"))
    for source in (
        jsonl(tmp_path, [ROW | OTHERS]),
        tmp_path / "a.parquet",
        workbook(tmp_path, [list(cells), list(cells.values())]),
        [Sample("One?", target="1", metadata=OTHERS)],
    ):
        found = load_problems(source)
        assert json.dumps(found.problems[0].carried) == json.dumps(CARRIED)
        assert found.fingerprint == plain.fingerprint
        assert len({*found.problems, *read(source)}) == 1


def test_no_unread_value_stops_a_load():
    loop = []
    loop.append(loop)
    odd = {"half": "\ud83d", "day": datetime.date(2024, 1, 2), "png": b"\xff", "inf": float("inf")}
    (problem,) = read([Sample("x", target="1", metadata=odd | {"loop": loop, "nan": float("nan")})])
    assert problem.carried == {"half": "\\ud83d", "day": "2024-01-02", "png": "<1 bytes>", "inf": "inf"}


def test_carried_columns_read_back_even_under_our_own_names(tmp_path):
    problems = read(jsonl(tmp_path, [ROW | OTHERS | {"category": "art"}]), columns="category=")
    write_problems(problems, tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl") == problems
    assert problems[0].carried["category"] == "art"


def test_odd_ids_and_text_survive_a_run(tmp_path):
    ids = ["a/b", "a\\b", "../up", "a\nb", "a\x1bb", "😀", "x" * 10_000, "Case", "case"]
    rows = [{"id": name, "question": "One\0?", "answer": "1", "note": "secret\0\ud83d"} for name in ids]
    model = scripted(lambda prompt: "ANSWER: 1")
    log = run(ame(dataset=jsonl(tmp_path, rows), conditions="af", grading="rules"), model, tmp_path / "logs")
    results = read_results(log.location)
    assert dict(zip(results["id"], results["correct"], strict=True)) == dict.fromkeys(ids, 1)
    sample = read_eval_log(log.location).samples[0]
    assert sample.metadata["problem"]["carried"] == {"note": "secret\0\\ud83d"}
    assert not any("secret" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "a\0b"}, "holds a NUL"),
        ({"id": "a\ud83d"}, "half a character"),
        ({"id": "x" * 70_000}, "limit of 10,000 characters"),
        ({"question": "One\ud83d"}, "half a character"),
    ],
    ids=range(4),
)
def test_what_would_damage_a_log_is_refused_as_the_task_is_built(tmp_path, change, message):
    row = ROW | {"id": "a"} | change
    sample = Sample(row["question"], target="1", id=row["id"])
    for source in (jsonl(tmp_path, [row]), [sample], ProblemSet("mine", [Problem(**row)])):
        with pytest.raises(InputError, match=message):
            ame(dataset=source, grading="rules")
