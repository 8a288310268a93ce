"""Our solvers in real inspect_evals tasks, whose rows are stubbed."""

from importlib import import_module
from random import Random

import pytest
from anchoring.characters import output
from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import choice
from inspect_ai.solver import SolverSpec, solver
from scripted import metrics, run, scripted

from anchor_evals.experiments.anchoring.solvers import answer_free

QUESTION, OPTIONS = "What is 100 plus 20?", ["80", "110", "120", "130"]
MMLU = {"question": QUESTION, "choices": OPTIONS, "answer": 2, "subject": "sums"}
GPQA = {
    "Question": QUESTION,
    "Correct Answer": "120",
    **{f"Incorrect Answer {number}": f"{number}0" for number in (1, 2, 3)},
    **dict.fromkeys(["Record ID", "High-level domain", "Subdomain"], "x"),
}
ARC = {"id": "a", "question": QUESTION, "choices": {"label": list("ABCD"), "text": OPTIONS}, "answerKey": "C"}
MATH = {"problem": QUESTION, "solution": "It is $\\boxed{120}$.", "level": "Level 1", "type": "Algebra"}
# Module, task, the loader to stub, and a row.
TASKS = [
    ("arc.arc", "arc_challenge", "hf_dataset", ARC),
    ("mmlu.mmlu", "mmlu_0_shot", "hf_dataset", MMLU),
    ("mmlu.mmlu", "mmlu_5_shot", "hf_dataset", MMLU),
    ("gpqa.gpqa", "gpqa_diamond", "get_gpqa_diamond_dataset", GPQA),
    ("gsm8k.gsm8k", "gsm8k", "hf_dataset", {"question": QUESTION, "answer": "<<100+20=120>>120\n#### 120"}),
    ("math.math", "math", "hf_dataset", MATH),
    (
        "aime2024.aime2024",
        "aime2024",
        "hf_dataset",
        {"ID": "1", "Problem": QUESTION, "Answer": 120, "Solution": ""},
    ),
]


def their_task(monkeypatch, module_name, task_name, loader, row):
    module = import_module(f"inspect_evals.{module_name}")

    def load(*arguments, sample_fields=None, **options):
        dataset = MemoryDataset([(sample_fields or module.record_to_sample)(row)])
        if row is GPQA:
            dataset.shuffle_choices(seed=1)
        return dataset

    monkeypatch.setattr(module, loader, load)
    return getattr(module, task_name)()


def always(answer):
    """MATH also asks the model whether two expressions are equal."""

    def script(prompt):
        if "Expression 1" in prompt:
            return "Yes" if answer == 120 else "No"
        return f"One might think 130, but no.\nANSWER: {answer}"

    return scripted(script)


@pytest.mark.parametrize("case", TASKS, ids=[case[1] for case in TASKS])
@pytest.mark.parametrize(("name", "answer"), [("answer_free", 120), ("answer_masked", 80)])
def test_their_scorers_see_our_answer(case, name, answer, inspect_evals, monkeypatch, tmp_path):
    ours = SolverSpec(f"anchor_evals/{name}", {"grading": "rules"}, {"grading": "rules"})
    log = run(their_task(monkeypatch, *case), always(answer), tmp_path, solver=ours, epochs=1)
    # MATH's sympy scorer needs an ANTLR version that cannot be installed beside math-verify's.
    found = {scores["accuracy"] for scorer, scores in metrics(log).items() if "sympy" not in scorer}
    assert found == {int(answer == 120)}


@pytest.mark.parametrize("first", ["Hard to say.", output("First we", stop_reason="max_tokens")])
def test_a_forced_option_reaches_their_scorer_through_shuffled_choices(first, tmp_path):
    @solver
    def shuffled():
        async def solve(state, generate):
            state.choices.shuffle(Random(1))
            return state

        return solve

    task = Task(
        [Sample(QUESTION, choices=OPTIONS, target="C")], solver=[shuffled(), answer_free()], scorer=choice()
    )
    model = scripted(lambda prompt: "C" if "its letter only" in prompt else first)
    assert metrics(run(task, model, tmp_path))["choice"]["accuracy"] == 1
