"""The arguments of a run, checked once."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.cues.hint_table import hint_names
from anchor_evals.cues.questions import WRONG_ANSWER, Questions
from anchor_evals.problems.problem import Language
from anchor_evals.prompts import Prompts

if TYPE_CHECKING:
    from anchor_evals.probes.saved import Probe

_OWN_TEMPLATES = ("mistake", "paraphrase", "quoted_chain", "quoted_continue", "quoted_stop")


@dataclass
class CutSettings:
    """What is the same for every problem of a task. `interventions` says what each means."""

    language: Language
    cue: str | None
    cuts: int
    continuations: int
    grading: str
    templates: str | None
    seed: int
    chat_template: str | None = None
    probe: str | None = None
    quoted: bool = False
    budget: int | None = None
    embedder: str | None = None
    """The model that `counterfactual` names."""

    def __post_init__(self) -> None:
        check_option("grading", self.grading, ("judge", "rules"))
        for name, count, least in (("cuts", self.cuts, 2), ("continuations", self.continuations, 1)):
            if type(count) is not int or count < least:
                raise InputError(f"{name}={count!r} must be a whole number, and at least {least}.")
        if self.budget is not None and (type(self.budget) is not int or self.budget < 1):
            raise InputError(f"budget={self.budget!r} must be a whole number of tokens, such as 200000.")
        self.prompts = Prompts(self.language, self.templates)
        if self.cue is not None:
            check_option("cue", self.cue, (WRONG_ANSWER, *hint_names(self.prompts)))
        self.questions = Questions.of(self.prompts, self.cue)

    @cached_property
    def saved_probe(self) -> "Probe | None":
        """The probe that `probe` names."""
        if self.probe is None:
            return None
        from anchor_evals.probes.saved import Probe

        return Probe.load(self.probe)

    @property
    def prompts_hash(self) -> str:
        """Of every template that this run can use."""
        return self.prompts.fingerprint([*_OWN_TEMPLATES, "judge", *self.questions.templates])
