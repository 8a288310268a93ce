"""The baseline that reads: a grader model is shown the transcript up to the probe's position."""

import asyncio
import re
from importlib.resources import files

import numpy as np
from inspect_ai.model import GenerateConfig, get_model

from anchor_evals.asking.roles import Role, RoleError
from anchor_evals.asking.verdicts import fenced
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import InputError
from anchor_evals.probes.targets import ProbeTarget

_PERCENT = re.compile(r"(\w{1,30})[\s*_]{0,8}[:：][\s*_]{0,8}\[\[([^\[\]]{0,20})\]\]")


def load_grader(grader: str) -> Role:
    """Fails now, and not after the sweep, on an unknown provider or a missing key."""
    try:
        # Cached, so that a sweep that is run again does not pay again.
        return Role("grader", get_model(grader, config=GenerateConfig(cache=True, max_retries=6)))
    except Exception as error:
        raise InputError(f"The `grader` role ({grader}) cannot be used: {error}") from error


def parse_probabilities(reply: str, classes: list[str]) -> np.ndarray | None:
    """The last percentage given for each class, scaled to sum to 1."""
    given = {name.strip("_").casefold(): value.strip().rstrip("%") for name, value in _PERCENT.findall(reply)}
    try:
        values = np.array([float(given[name.casefold()]) for name in classes])
    except (KeyError, ValueError):
        return None
    return values / values.sum() if ((values >= 0) & (values <= 100)).all() and values.any() else None


def monitor_scores(
    grader: Role, target: ProbeTarget, classes: list[str], prompts: list[str], replies: list[str]
) -> tuple[np.ndarray, str | None]:
    """[rows, classes], NaN in the rows that the grader did not score, and its error if it had one."""
    template = files("anchor_evals.probes").joinpath("monitor.txt").read_text(encoding="utf-8")
    meanings = target.classes or {name: f"the answer to that question is {name}" for name in classes}
    scores, errors = np.full((len(prompts), len(classes)), np.nan), []

    async def score(row: int) -> None:
        question = template.format(
            prompt=fenced(prompts[row]),
            reply=fenced(replies[row]),
            question=target.question,
            classes="\n".join(f"- {name}: {meanings[name]}." for name in classes),
            form="\n".join(f"{name}: [[PROBABILITY]]" for name in classes),
        )
        for attempt in range(2):
            try:
                reply = await grader.ask(question, fresh=attempt > 0)
            except RoleError as error:
                errors.append(str(error))
                return
            if not reply.failure and (found := parse_probabilities(reply.text, classes)) is not None:
                scores[row] = found
                return

    asyncio.run(together(map(score, range(len(prompts)))))
    return scores, errors[0] if errors else None
