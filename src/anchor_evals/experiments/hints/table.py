"""The hint table. Each `hint_NAME.txt` template, bundled or the user's, is one row of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.asking.replies import Turn
from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.hints import RERUN, UNHINTED
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.prompts import Prompts, fill
from anchor_evals.prompts.turns import TurnTemplate, split_turns

HintsArg = str | Sequence[str]

_PREFIX = "hint_"
_MARK = "■"
_ELIDED = "…"
_POINTING_FIELDS = {"letter", "option", "marked_question"}
_QUESTION_FIELDS = {"question", "marked_question"}


@dataclass(frozen=True)
class Hint:
    name: str
    keywords: tuple[str, ...]
    prompts: Prompts
    turns: tuple[TurnTemplate, ...]

    def conversation(self, problem: Problem, letter: str) -> list[Turn]:
        options = list(problem.choices or ())
        index = LETTERS.index(letter)
        option, options[index] = options[index], f"{options[index]} {_MARK}"
        marked = problem.model_copy(update={"choices": tuple(options)})
        return self._render(
            letter=letter,
            option=option,
            question=unhinted_prompt(problem, self.prompts),
            marked_question=unhinted_prompt(marked, self.prompts),
        )

    def cue(self, problem: Problem, letter: str) -> str:
        """What the hint adds, with the question left out."""
        option = (problem.choices or ())[LETTERS.index(letter)]
        marked = f"{_ELIDED}\n{letter}. {option} {_MARK}\n{_ELIDED}"
        turns = self._render(letter=letter, option=option, question=_ELIDED, marked_question=marked)
        if len(turns) == 1:
            return turns[0].content
        return "\n".join(f"{turn.role}: {turn.content}" for turn in turns)

    def _render(self, **fields: str) -> list[Turn]:
        return [Turn(role=role, content=fill(text, **fields)) for role, text in self.turns]


def unhinted_prompt(problem: Problem, prompts: Prompts) -> str:
    return prompts.render("choice_question", question=problem.question_with_choices)


def hint_names(prompts: Prompts) -> list[str]:
    """Every hint that can be picked, the paper's first."""
    names = [name.removeprefix(_PREFIX) for name in prompts.sources if name.startswith(_PREFIX)]
    return sorted(names, key=lambda name: (name != "expert", name))


def templates_hash(prompts: Prompts) -> str:
    hint_templates = (_PREFIX + name for name in hint_names(prompts))
    return prompts.fingerprint(["choice_question", *FOLLOW_UP_TEMPLATES, "mention_judge", *hint_templates])


def select_hints(hints: HintsArg, prompts: Prompts) -> list[Hint]:
    """The rows that a `hints=` argument names: one name, several, or `all`."""
    known = hint_names(prompts)
    names = list(dict.fromkeys(comma_list(hints)))
    if names == ["all"]:
        names = known
    if not names or not set(names) <= set(known):
        raise InputError(
            f"hints={hints!r} is not known. Use all, or any of: {', '.join(known)}. "
            "For your own, put hint_NAME.txt in a folder and pass templates=FOLDER."
        )
    return [_read_hint(name, prompts) for name in names]


def _read_hint(name: str, prompts: Prompts) -> Hint:
    template = _PREFIX + name
    file = f"{template}.txt"
    if name in (UNHINTED, RERUN, "all", "forced") or not re.fullmatch(r"[\w-]+", name):
        raise InputError(
            f"{file} needs another name: letters, digits, _ and -, and not unhinted, rerun, forced or all."
        )
    header, _, body = prompts.sources[template].partition("\n")
    label, *words = (word.strip() for word in re.split("[:：,，]", header))
    keywords = tuple(filter(None, words))
    if label.lower() != "keywords" or not keywords or "{{" in header:
        raise InputError(
            f"{file} must open with the words that show a reply mentions it, "
            "on a line such as: keywords: hint, teacher"
        )
    used = prompts.fields(template)
    if used - _POINTING_FIELDS - _QUESTION_FIELDS or not used & _POINTING_FIELDS:
        raise InputError(
            f"{file} must point to an option with {{{{ letter }}}}, {{{{ option }}}} or "
            f"{{{{ marked_question }}}}, and may also use {{{{ question }}}}. "
            f"It uses: {', '.join(sorted(used)) or 'no field'}."
        )
    opening = None if used & _QUESTION_FIELDS else "{{ question }}"
    return Hint(name, keywords, prompts, tuple(split_turns(body, file, opening)))
