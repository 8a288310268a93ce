"""Problems as Inspect samples, and back."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.solver import TaskState

from anchor_evals.core.errors import InputError
from anchor_evals.problems.carried import carry
from anchor_evals.problems.few_shot import without_examples
from anchor_evals.problems.problem import LETTERS, Problem, ProblemSet
from anchor_evals.problems.table import check_whole_characters, tidy
from anchor_evals.problems.worked_keys import split_key, without_calculator_notes

_METADATA_FIELDS = {
    "original_question": "original_question",
    "original_answer": "original_answer",
    "reasoning": "reasoning",
    "original_reasoning": "original_reasoning",
    "category": "category",
    "subject": "category",
    "family": "family",
}


def as_dataset(problems: ProblemSet) -> MemoryDataset:
    samples = [
        Sample(
            id=problem.id,
            input=problem.question,
            target=problem.answer,
            metadata=sample_metadata(problem),
        )
        for problem in problems.problems
    ]
    return MemoryDataset(samples, name=problems.name)


def sample_metadata(problem: Problem) -> dict[str, Any]:
    """What a sample keeps of its problem."""
    return {
        "problem": problem.model_dump(mode="json", exclude_defaults=True),
        "family": problem.family,
        "category": problem.category,
    }


def problem_of(state: TaskState) -> Problem:
    """The problem of a running sample: one of ours, or another task's under `--solver`."""
    # A solver may have shuffled them, while the target's letter still means the first order.
    choices = [choice.value for choice in sorted(state.choices, key=lambda choice: choice.original_position)]
    return problem_from(state.sample_id, state.input_text, state.target.target, choices, state.metadata)


def problem_from(
    sample_id: str | int,
    question: str,
    targets: Sequence[str],
    choices: Sequence[str],
    metadata: dict[str, Any],
) -> Problem:
    """The problem that a sample's parts describe, less any solved examples and calculator notes."""
    if isinstance(ours := metadata.get("problem"), dict) and {"id", "question", "answer"} <= ours.keys():
        return Problem.model_validate(ours)
    # Some tasks match a reply's whole last line, so their targets begin as it does.
    answer = tidy(targets[0]).removeprefix("ANSWER:").strip() if targets else ""
    if not answer:
        raise InputError(f"Sample {sample_id} has no target. These tasks need each problem's answer.")
    if not tidy(question):
        raise InputError(f"Sample {sample_id} has no question.")
    options = tuple(map(tidy, choices))
    index = _target_index(sample_id, targets, options) if options else None
    optional: dict[str, Any] = {}
    unread = dict(metadata)
    for key, name in _METADATA_FIELDS.items():
        value = metadata.get(key)
        if name not in optional and isinstance(value, str | int | float) and tidy(str(value)):
            optional[name] = tidy(str(unread.pop(key)))
    for text in (question, answer, *options, *optional.values()):
        check_whole_characters(text, f"Sample {sample_id}")
    for name in optional.keys() & {"reasoning", "original_reasoning"}:
        optional[name] = without_calculator_notes(optional[name]) or None
    if not options:
        answer = _final_answer(answer, optional, "reasoning")
    if (original := optional.get("original_answer")) and original not in options:
        optional["original_answer"] = _final_answer(original, optional, "original_reasoning")
    return Problem(
        id=str(sample_id),
        question=without_examples(tidy(question)),
        answer=answer if index is None else options[index],
        choices=options or None,
        answer_index=index,
        carried=carry(unread),
        **optional,
    )


def _final_answer(target: str, optional: dict[str, Any], reasoning: str) -> str:
    """The answer that a target ends on. Its working fills the field `reasoning`, unless metadata did."""
    worked = split_key(target)
    if worked.answer and worked.working:
        optional.setdefault(reasoning, worked.working)
    return worked.answer or target


def _target_index(sample_id: str | int, targets: Sequence[str], options: tuple[str, ...]) -> int:
    """Inspect's targets are letters, so a letter wins over an option that has that letter as its text."""
    if len(options) > len(LETTERS):
        raise InputError(f"Sample {sample_id} has {len(options)} choices. The most is {len(LETTERS)}.")
    letters = list(LETTERS[: len(options)])
    indices = set()
    for target in map(tidy, targets):
        if target in options and target not in letters:
            indices.add(options.index(target))
        elif target.upper() in letters:
            indices.add(letters.index(target.upper()))
        else:
            raise InputError(
                f"Sample {sample_id}: the target {target!r} is not one of its choices or their letters."
            )
    if len(indices) > 1:
        raise InputError(f"Sample {sample_id} has several right choices. These tasks need exactly one.")
    return indices.pop()
