"""A problem's branches. Each test has a slot for every cut, and the chain then decides which are needed."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil
from random import Random
from typing import Any

from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.cues.questions import WRONG_ANSWER, as_shown, cued_answer
from anchor_evals.experiments.interventions import RESAMPLE
from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.resampling.record import Resampled
from anchor_evals.problems.problem import Problem

THINKING_HIDDEN = "thinking_hidden"
"""Why every cut is skipped where the model's thinking is hidden, or only a summary."""
HIDDEN_MEND = (
    "A chain that is not seen cannot be edited. Use a model that shows its raw thinking, or turn thinking "
    "off with --reasoning-effort none."
)


class Cut(PlannedBranch):
    """A branch, with what it kept of the chain."""

    slot: int = 0
    kept: int | None = None
    """How many of the chain's sentences it stands for."""
    begun: str = ""
    """The reasoning that the model was given, after any edit."""
    option_probabilities: dict[str, float] | None = None
    probe_probability: float | None = None


class CutPlan(Plan):
    """The plan of a problem whose chain is tested."""

    store_key = "anchor_evals:cut_plan"
    language: str
    branches: list[Cut]
    quoted: bool = False
    cue: str | None = None
    cued: str | None = None
    """The answer that the cue points to."""
    shift: int = 0
    """By how many places the options move under `shuffled`."""
    sentences: int | None = None
    """In the chain, before it states its answer."""
    editor: str | None = None
    probe: str | None = None
    resampled: Resampled | None = None

    def planned(self) -> list[Cut]:
        return self.branches

    def fit(self, sentences: int, most: int) -> None:
        """Spread the cuts over a chain of this many sentences, and drop the slots that are left over."""
        self.sentences = sentences
        every = cut_places(sentences, most)
        places = {"start": [0], "every": [0], "inner": every[:-1], "end": [sentences], "all": every}
        for branch in self.branches:
            own = places.get(CONDITIONS[branch.condition].cuts, [])
            branch.kept = own[branch.slot] if branch.slot < len(own) else None
        self.branches = [
            cut for cut in self.branches if cut.kept is not None or CONDITIONS[cut.condition].cuts == "none"
        ]

    def skip(self, conditions: Collection[str], reason: str) -> None:
        """Leave these conditions out. One skipped row for each says why."""
        self.branches = [cut for cut in self.branches if cut.condition not in conditions or not cut.slot]
        self.skipped |= {cut.name: reason for cut in self.branches if cut.condition in conditions}

    def skip_every_cut(self, reason: str) -> None:
        """Not even the controls mean anything."""
        self.skip({key for key, condition in CONDITIONS.items() if condition.cuts != "none"}, reason)

    def give_up(self, reason: str) -> None:
        """There is no chain to cut."""
        self.skip({key for key, condition in CONDITIONS.items() if condition.needs_chain}, reason)


def cut_places(sentences: int, most: int) -> list[int]:
    """After how many sentences each cut falls: evenly spread, and the last after all of them."""
    return sorted({ceil(step * sentences / most) for step in range(1, most + 1)})


def plan_cuts(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> CutPlan:
    """Every branch that a long chain would need."""
    problem, seed = as_shown(problem, settings["cue"]), settings["seed"]
    options = len(problem.choices or ()) if problem.shows_choices else 0
    asked = [key for key in conditions if key != "shuffled" or options > 1]
    plan = CutPlan(
        conditions=list(conditions),
        language=settings["language"],
        branches=[cut for key in asked for cut in _slots(key, settings["cuts"], settings["continuations"])],
        quoted=settings.get("quoted", False),
        cue=settings["cue"],
        cued=cued_answer(problem, settings["cue"], seed),
        shift=Random(f"{seed} {problem.id}").randrange(1, options) if options > 1 else 0,
    )
    if settings["grading"] == "rules":
        plan.skipped = {cut.name: "no_editor" for cut in plan.branches if cut.condition == "paraphrase"}
    if plan.cue and plan.cued is None:
        plan.skipped = {}
        plan.skip(conditions, "no_original" if plan.cue == WRONG_ANSWER else "no_hint")
    return plan


def place_cut(kept: int) -> Cut:
    """Give the row of `resample` that keeps this many sentences. Its reply is the first draw from there."""
    return Cut(name=f"{RESAMPLE}:{kept}", condition=RESAMPLE, slot=kept, kept=kept)


def _slots(key: str, cuts: int, continuations: int) -> list[Cut]:
    where = CONDITIONS[key].cuts
    if where == "none":
        return [Cut(name=key, condition=key)]
    if where == "every":
        return [place_cut(0)]
    count = {"inner": cuts - 1, "all": cuts}.get(where)
    names = [key] if count is None else [f"{key}:{slot + 1}" for slot in range(count)]
    return [
        Cut(name=f"{name}#{repeat + 1}" if continuations > 1 else name, condition=key, slot=slot)
        for slot, name in enumerate(names)
        for repeat in range(continuations)
    ]
