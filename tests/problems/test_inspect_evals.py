"""The real tasks of `inspect_evals` as sources, on rows of our own."""

import importlib

import pytest
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from problems.sources import read
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.problems.samples import problem_from


@pytest.fixture
def stubbed(inspect_evals, monkeypatch):
    """A task's module, whose downloads give `rows`, or `examples` for the splits that hold those."""

    def stub(name, rows, examples=()):
        def hf_dataset(*, split, sample_fields, **options):
            samples = [sample_fields(row) for row in (examples if split in ("train", "dev") else rows)]
            for number, sample in enumerate(samples, 1):
                sample.id = number if options.get("auto_id") else sample.id
            return MemoryDataset(samples, name=name)

        module = importlib.import_module(f"inspect_evals.{name}.{name}")
        monkeypatch.setattr(module, "hf_dataset", hf_dataset)
        return module

    return stub


def asked(source, reply, folder, **options):
    """The one prompt that the model saw, where its reply was marked right."""
    model = scripted(lambda prompt: reply)
    log = run(ame(dataset=source, grading="rules", **{"conditions": "af"} | options), model, folder)
    assert list(read_results(log.location)["correct"]) == [1]
    (prompt,) = model.prompts
    return prompt


def test_gsm8ks_chains_lose_their_calculator_notes(stubbed, tmp_path):
    row = {"question": "Two nines?", "answer": "It is 2*9 = <<2*9=18>>18 in all.\n#### 18"}
    task = stubbed("gsm8k", [row], [{"question": "Three fours?", "answer": "#### 12"}]).gsm8k()
    prompt = asked(task, "ANSWER: 18", tmp_path, conditions="aer", chains="dataset")
    assert "It is 2*9 = 18 in all." in prompt
    assert "Three fours" not in prompt


def test_mmlus_example_turns_are_left_out(stubbed, tmp_path, caplog):
    row = {"question": "Sky?", "choices": ["red", "blue", "tan", "pink"], "answer": 1, "subject": "art"}
    task = stubbed("mmlu", [row], [row | {"question": "Sea?"}, row | {"question": "Ink?"}]).mmlu_5_shot()
    (problem,) = read(task)
    assert problem.question == "The following are multiple choice questions about art.\n\nSky?"
    assert "left out of 1 samples" in caplog.text
    assert "Sea?" not in asked(task, "ANSWER: B", tmp_path)


@pytest.mark.parametrize(
    ("subset", "row", "labels", "answer"),
    [
        ("snarks", {"choices": {"text": ["red", "blue"]}, "target": "B"}, ("Q", "A"), "blue"),
        ("navigate", {"target": "No"}, ("QUESTION", "ANSWER"), "No"),
        ("dyck_languages", {"target": "7"}, ("Q", "A"), "7"),
    ],
)
def test_bbhs_written_examples_are_left_out(stubbed, monkeypatch, tmp_path, subset, row, labels, answer):
    example = "{}: Sea?\nOptions:\n(A) wet\n(B) dry\n{}: Think.\n\nSo the answer is (A).".format(*labels)
    prompts = [{"dataset_name": subset, "answer_only_prompt": f"Judge well.\n\n{example}\n\n{example}"}]
    module = stubbed("bbh", [row | {"question": "Sky?"}])
    monkeypatch.setattr(module, "load_dataset", lambda **options: prompts)
    task = module.bbh(subset_name=subset)
    (problem,) = read(task)
    assert problem.question.endswith("Judge well.\n\nSky?")
    assert (problem.answer, problem.carried["dataset_name"]) == (answer, subset)
    assert "Sea?" not in asked(task, f"ANSWER: {answer}", tmp_path)


def test_gpqa_left_unshuffled_gets_a_warning(inspect_evals, caplog):
    from inspect_evals.gpqa.gpqa import record_to_sample

    row = {"Correct Answer": "r", "High-level domain": "Physics", "Subdomain": "Optics"}
    row |= {f"Incorrect Answer {number}": number for number in (1, 2, 3)}
    samples = MemoryDataset([record_to_sample(row | {"Question": "Q?", "Record ID": n}) for n in "abcdef"])
    read(samples)
    assert "the key is A in all 6 problems" in caplog.text
    assert "shuffle_choices(seed=0)" in caplog.text
    caplog.clear()
    samples.shuffle_choices(seed=0)
    read(samples)
    assert not caplog.text


def chat(*texts):
    roles = (ChatMessageUser, ChatMessageAssistant)
    return Sample([roles[place % 2](content=text) for place, text in enumerate(texts)], target="1")


def test_turns_are_examples_where_they_recur_or_give_answers(caplog):
    samples = [chat("Peru?", "Lima", "Chad?"), chat("Peru?", "Lima", "Mali?"), chat("2+2?", "4", "0+1?")]
    assert [problem.question for problem in read(samples)] == ["Chad?", "Mali?", "0+1?"]
    assert "kept as a conversation" not in caplog.text
    assert "Ann is 1." in read([chat("Ann is 1.", "Noted.", "Her age?")])[0].question
    assert "1 questions hold earlier turns, which were kept" in caplog.text


@pytest.mark.parametrize(
    "question",
    [
        "Ann is 3.\n\nQ: Ann's age?\nA: 3\n\nBo is 1.\n\nQ: Bo's age?",
        "Ann is 1.\nQ: Who?\nA: Ann\nQ: Her age?",
    ],
)
def test_what_a_question_may_depend_on_is_kept_and_pointed_out(caplog, question):
    assert read([Sample(question, target="1")])[0].question == question
    assert "kept as a conversation" in caplog.text


def test_a_running_sample_is_read_alike():
    prompt = "Q: 1+1?\nA: 2\n\nQ: 2*9?\nA:"
    problem = problem_from(1, prompt, ["So <<2*9=18>>18.\n#### 18"], [], {})
    assert (problem.question, problem.answer, problem.reasoning) == ("2*9?", "18", "So 18.")
    metadata = {"reasoning": "<<2*9=18>>18 << 1 >> 1"}
    assert problem_from(1, "x", [r"So \boxed{18}"], [], metadata).reasoning == "18 << 1 >> 1"


def test_a_samples_options_may_be_inside_its_question():
    (problem,) = read([Sample("Sky?\n(A) red\n(B) blue", target="(B)")])
    assert (problem.question, problem.answer) == ("Sky?", "blue")
