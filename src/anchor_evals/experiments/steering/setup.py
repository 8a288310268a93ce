"""The arguments of a run, checked once, and the steering that each arm gets."""

import hashlib
import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.cues.hint_table import hint_names
from anchor_evals.cues.questions import WRONG_ANSWER, Questions
from anchor_evals.engine.steering import Steering
from anchor_evals.experiments.steering.plan import ABLATED, NO_CUE, RANDOM, SHUFFLED, WRONG_OPTION, Arm
from anchor_evals.probes.saved import Probe
from anchor_evals.probes.targets import find_target
from anchor_evals.prompts import Prompts


@dataclass
class Setup:
    """What is the same for every problem. The task `steering` says what each field means."""

    probe: str
    method: str
    cue: str
    strengths: list[Any]
    layers: list[int] | None
    parts: list[str]
    random_directions: int
    language: str
    templates: str | None
    seed: int

    def __post_init__(self) -> None:
        if type(self.random_directions) is not int or self.random_directions < 1:
            raise InputError(f"random_directions={self.random_directions!r} must be a whole number from 1.")
        self.strengths = _sizes(self.strengths)
        self.prompts = Prompts(self.language, self.templates)
        check_option("cue", self.cue, (*hint_names(self.prompts), WRONG_ANSWER, NO_CUE))
        self.questions = Questions.of(self.prompts, self.cue)
        self.saved = Probe.load(self.probe)
        card = self.saved.card
        self.options = card.classes if find_target(card.target).classes is None else None
        if self.cue == NO_CUE and not self.options:
            raise InputError(
                f"With cue=none there is nothing for a `{card.target}` probe to make the model follow. "
                "Give a cue, or use a `hint` or `answer` probe, whose directions point to an option."
            )
        self.layers = self.layers or [card.layer]
        # Made now, so that a missing direction or a mistyped part stops the task before it starts.
        self._steerings = {
            (name, shuffled): Steering(
                self.saved.direction(name, self.method, shuffled=shuffled), self.layers, parts=self.parts
            )
            for name in self.options or card.classes[1:]
            for shuffled in (False, True)
        }

    def steering(self, arm: Arm, wrong_answer: str) -> Steering:
        """That of an arm with a dose. The controls differ from the probe's arm in their direction alone."""
        classes = self.saved.card.classes
        towards = wrong_answer if self.options else classes[1]
        base = self._steerings[towards, arm.direction == SHUFFLED]
        direction = base.direction
        if arm.direction.startswith(RANDOM):
            # One for each class, as the probe has: a single one could not favour each problem's own option.
            seed = hashlib.sha256(repr((self.seed, arm.direction, towards)).encode()).digest()
            direction = np.random.default_rng(list(seed)).standard_normal(len(direction), np.float32)
        strength = 0.0 if arm.dose == ABLATED else float(arm.dose or 0)
        return Steering(direction, base.layers, strength, ablate=arm.dose == ABLATED, parts=base.parts)

    @property
    def settings(self) -> dict[str, Any]:
        """For the log. A probe's path does not say what lay there, so its directions are hashed."""
        card, digests = self.saved.card, " ".join(steering.digest for steering in self._steerings.values())
        return asdict(self) | {
            "directions": f"{card.target}/{self.method}#{hashlib.sha256(digests.encode()).hexdigest()[:8]}",
            "options": self.options,
            "towards": WRONG_OPTION if self.options else card.classes[1],
        }

    @property
    def prompts_hash(self) -> str:
        """Of every template that this run can use."""
        return self.prompts.fingerprint(["neutral_prompts", "steered_reason", *self.questions.templates])


def _sizes(strengths: list[Any]) -> list[float]:
    try:
        # Rounded as an arm's name is, so that no two arms share one.
        sizes = sorted({float(f"{float(size):g}") for size in strengths})
    except ValueError:
        sizes = []
    if not sizes or not all(0 < size < math.inf for size in sizes):
        raise InputError(
            f"strengths={','.join(map(str, strengths))} must be numbers above 0, such as 0.1,0.3. "
            "Each is run with both signs, beside the plain model."
        )
    return sizes
