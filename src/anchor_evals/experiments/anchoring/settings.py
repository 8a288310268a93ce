"""The arguments that the anchoring solvers and tasks share, checked once."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from anchor_evals.core.errors import check_flag, check_option
from anchor_evals.core.paths import absolute
from anchor_evals.experiments.anchoring.chains import ChainsArg, chain_source
from anchor_evals.experiments.anchoring.conditions import Condition
from anchor_evals.problems.problem import LANGUAGES, Language
from anchor_evals.prompts import Prompts

Grading = Literal["judge", "rules"]


@dataclass
class AnchoringSettings:
    """What is the same for every problem of a task. `ame` says what each means."""

    language: Language
    grading: Grading
    judge_language: Language
    chains: ChainsArg
    wrong_option: bool
    force_answer: bool
    templates: str | Path | None
    seed: int

    def __post_init__(self) -> None:
        check_option("grading", self.grading, ("judge", "rules"))
        check_option("judge_language", self.judge_language, LANGUAGES)
        check_flag("wrong_option", self.wrong_option)
        check_flag("force_answer", self.force_answer)
        self.templates = absolute(self.templates)
        self.prompts = Prompts(self.language, self.templates)
        self.judge_prompts = Prompts(self.judge_language, self.templates)
        self.chain_source = chain_source(self.chains)
        self.has_grader = self.grading == "judge"

    def for_log(self, conditions: Sequence[Condition]) -> dict[str, Any]:
        """What a log keeps and a sample is planned from: these, and any conditions of the user's own."""
        own = [
            asdict(replace(condition, edit_chain=None))
            for condition in conditions
            if condition.group == "own"
        ]
        return asdict(self) | ({"own": own} if own else {})
