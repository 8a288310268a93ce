"""The columns of an exported row that only its log can give."""

from typing import TypedDict

from anchor_evals.results.row import Text


class Circumstances(TypedDict, total=False):
    """How a reply was asked for, and how its sample ended."""

    errored: bool
    limit: str | None
    score_edits: int
    system_message: Text
    key_in_system_message: bool
    temperature_sent: float | str | None
    run_steering: str | None
    server: str | None
    broken_off: bool
    rejection: Text
    prompt_missing: bool
    no_key: bool


class RunColumns(TypedDict):
    """What decides whether two runs may be pooled."""

    experiment: str
    task: str
    task_id: str
    task_version: int | str
    created: str
    log_status: str
    dataset: str
    dataset_hash: str
    language: str
    prompts_hash: str
    seed: int
    options: str
    sampling: str
    model_settings: str


class LogFacts(RunColumns):
    """All that is the same in every row of a log."""

    model: str
    log: str
    max_tokens: int | None
    _sampling_but_the_limit: str
    _faulty_rows: int | None
    tops_up: str | None
    same_model: bool
