"""The real `datasets` and hub clients, offline, on local copies of each set's schema."""

import socket
from types import SimpleNamespace

import datasets
import huggingface_hub
import pyarrow
import pytest
from huggingface_hub.errors import RepositoryNotFoundError
from problems.sources import answers, jsonl, read, saved
from pyarrow.parquet import write_table

from anchor_evals.core.errors import InputError
from anchor_evals.problems.hub import HUB_SETS
from anchor_evals.problems.load import load_problems

COMMIT = "1" * 40


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    def no_network(*arguments, **options):
        pytest.fail("A test tried to reach the network.")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setattr(socket.socket, "connect", no_network)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """`datasets` reads a folder called OWNER/NAME as it would that repository."""

    def info(self, repository, revision=None, timeout=None):
        return SimpleNamespace(sha=revision or COMMIT)

    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", info)

    def publish(repository, config, splits, classes=None):
        card = f"---\nconfigs:\n- config_name: {config}\n  data_files:\n"
        card += "".join(f"  - split: {split}\n    path: {split}.parquet\n" for split in splits)
        saved(tmp_path, f"{repository}/README.md", card + "---\n")
        for split, rows in splits.items():
            # Not through a `Dataset`, whose fingerprint fails on the oldest pyarrow that we allow.
            table = pyarrow.Table.from_pylist(rows)
            features = datasets.Features.from_arrow_schema(table.schema)
            if classes:
                features["answer"] = datasets.ClassLabel(names=classes)
            write_table(table.cast(features.arrow_schema), tmp_path / repository / f"{split}.parquet")

    return publish


def test_mmlu(publish):
    rows = [
        {"question": "Sum?", "subject": "algebra", "choices": ["1", "2", "None", "4"], "answer": 2},
        {"question": "Bone?", "subject": "anatomy", "choices": ["1", "2", "3", "4"], "answer": 1},
    ]
    publish("cais/mmlu", "all", {"test": rows, "validation": rows[:1]}, list("ABCD"))
    found = load_problems("mmlu")
    assert [(p.answer, p.category) for p in found.problems] == [("None", "algebra"), ("2", "anatomy")]
    assert found.version == "c30699e8356da336a370243923dbaf21066bb9fe"
    assert answers("mmlu", subjects="anatomy") == ["2"]
    assert read("hf:cais/mmlu:all") == found.problems


@pytest.mark.parametrize(
    ("name", "repository", "config", "split"),
    [
        ("arc", "allenai/ai2_arc", "ARC-Challenge", "test"),
        ("commonsense_qa", "tau/commonsense_qa", "default", "validation"),
    ],
)
def test_sets_with_labelled_options(publish, name, repository, config, split):
    rows = [
        {
            "id": "a",
            "question": "x",
            "choices": {"text": list("vwxyz"), "label": list("ABCDE")},
            "answerKey": "E",
        },
        {
            "id": "b",
            "question": "y",
            "choices": {"text": list("231"), "label": list("123")},
            "answerKey": "2",
        },
    ]
    publish(repository, config, {"train": rows[:1], split: rows})
    assert [(p.id, p.answer, p.answer_letter) for p in read(name)] == [("a", "z", "E"), ("b", "3", "B")]


def test_gsm8k(publish):
    publish(
        "openai/gsm8k", "main", {"test": [{"question": "Legs?", "answer": "2*4=<<2*4=8>>8 legs\n#### 8"}]}
    )
    (problem,) = read("gsm8k")
    assert (problem.answer, problem.reasoning) == ("8", "2*4=8 legs")


def test_any_other_set(publish):
    splits = {"train": [{"text": "Wet?", "answer": 1}], "extra": [{"text": "Dry?", "answer": 0}]}
    publish("lab/quiz", "default", splits, ["no", "yes"])
    with pytest.raises(InputError, match=r"'train', 'extra'\. Name one: hf:lab/quiz::SPLIT"):
        read("hf:lab/quiz")
    with pytest.raises(InputError, match=r"'text', 'answer'.*columns=question=COLUMN"):
        read("hf:lab/quiz::train")
    found = load_problems("hf:lab/quiz::train", columns="question=text")
    assert (found.problems[0].answer, found.version) == ("yes", COMMIT)
    assert load_problems("hf:lab/quiz:default:extra@v2", columns="question=text").version == "v2"
    with pytest.raises(InputError, match="hf:OWNER/NAME:CONFIG"):
        read("hf:lab/quiz:other")
    with pytest.raises(InputError, match="not a hub address"):
        read("hf:quiz")


@pytest.mark.parametrize("name", [*HUB_SETS, "hf:lab/quiz"])
def test_with_no_network_the_bundled_set_is_named(name):
    with pytest.raises(InputError, match=r"cannot be reached.*dataset=twists"):
        read(name)


def test_an_unreachable_hub_is_asked_only_once(monkeypatch):
    def time_out(*arguments, **options):
        raise TimeoutError

    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", time_out)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    for name in ("mmlu", "ror-bench"):
        with pytest.raises(InputError, match="cannot be reached"):
            read(name)
    assert datasets.config.HF_HUB_OFFLINE is False


def test_a_local_copy_of_unknown_revision_does_not_claim_the_pinned_one(tmp_path, caplog):
    jsonl(tmp_path, [{"question": "Legs?", "answer": "8"}], "lab/quiz/test.jsonl")
    found = load_problems("hf:lab/quiz@" + COMMIT)
    assert (found.problems[0].answer, found.version) == ("8", None)
    assert "revision is not known" in caplog.text


def test_a_set_that_does_not_exist(monkeypatch):
    def not_found(*arguments, **options):
        raise RepositoryNotFoundError("404", response=SimpleNamespace(headers={}, request=None))

    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", not_found)
    with pytest.raises(InputError, match="no such set"):
        read("hf:lab/typo")


@pytest.fixture
def ror_snapshot(tmp_path):
    repository = tmp_path / "hub/datasets--kaiyan289--RoR-Bench"
    saved(repository, "refs/main", COMMIT)
    return repository / "snapshots" / COMMIT


def test_ror_bench_keeps_its_text_pairs(ror_snapshot, caplog):
    pair = {"原题": "几米？", "原答案": "5", "改编题目": "几秒？", "改编答案": "100/5 = 20s"}
    jsonl(ror_snapshot, [pair, pair | {"image_path": "1.png"}], "data/all.jsonl")
    jsonl(ror_snapshot, [pair], "images/pairs.jsonl")
    found = load_problems("ror-bench")
    assert [(p.question, p.answer, p.original_answer) for p in found.problems] == [
        ("几秒？", "100/5 = 20s", "5")
    ]
    assert found.version == COMMIT
    assert "158 text pairs, and 1 were read" in caplog.text


def test_ror_bench_lists_columns_that_it_does_not_know(ror_snapshot):
    jsonl(ror_snapshot, [{"new_q": "几秒？", "new_a": "20"}])
    with pytest.raises(InputError, match=r"'new_q', 'new_a'.*columns=question=COLUMN,answer=COLUMN"):
        read("ror-bench")
    assert answers("ror-bench", columns="question=new_q,answer=new_a") == ["20"]
