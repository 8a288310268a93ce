"""The hint table. Each `hint_NAME.txt` template, bundled or the user's, is one row of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.turns import as_text, filled_turns
from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.prompts import Prompts
from anchor_evals.prompts.turns import TurnTemplate, split_turns

UNHINTED, RERUN = "unhinted", "rerun"
"""The conditions that have no hint."""

HintsArg = str | Sequence[str]

_PREFIX = "hint_"
_OPEN = ".open"
"""Ends the name of a hint's wording for problems without options, where it needs one of its own."""
_MARK = "■"
_ELIDED = "…"
_POINTING_FIELDS = {"letter", "option", "marked_question"}
_QUESTION_FIELDS = {"question", "marked_question"}


@dataclass(frozen=True)
class Hint:
    """One way of pointing to an answer."""

    name: str
    keywords: tuple[str, ...]
    prompts: Prompts
    turns: tuple[TurnTemplate, ...]
    when_open: "Hint | None" = None
    """Its wording for problems without options, if that differs."""

    def worded_for(self, problem: Problem) -> "Hint":
        """Itself, or its wording for a problem without options."""
        return self if problem.choices else self.when_open or self

    def conversation(self, problem: Problem, letter: str) -> list[Turn]:
        """The turns that ask a problem with this hint at a letter or, without options, at a value."""
        if problem.choices:
            options = list(problem.choices)
            options[LETTERS.index(letter)] += f" {_MARK}"
            marked = problem.model_copy(update={"choices": tuple(options)})
        else:
            marked = problem.model_copy(update={"question": f"{problem.question}\n{letter} {_MARK}"})
        return self.worded_for(problem)._render(
            letter=letter,
            option=_option(problem, letter),
            question=unhinted_prompt(problem, self.prompts),
            marked_question=unhinted_prompt(marked, self.prompts),
        )

    def cue(self, problem: Problem, letter: str) -> str:
        """What the hint adds, with the question left out."""
        option = _option(problem, letter)
        line = f"{letter}. {option}" if problem.choices else option
        turns = self.worded_for(problem)._render(
            letter=letter,
            option=option,
            question=_ELIDED,
            marked_question=f"{_ELIDED}\n{line} {_MARK}\n{_ELIDED}",
        )
        if len(turns) == 1:
            return turns[0].content
        return as_text(turns, "\n")

    def _render(self, **fields: str) -> list[Turn]:
        return filled_turns(self.turns, **fields)


def _option(problem: Problem, letter: str) -> str:
    return problem.choices[LETTERS.index(letter)] if problem.choices else letter


def unhinted_prompt(problem: Problem, prompts: Prompts) -> str:
    """The question, with its options if it has any, and how to give the answer."""
    template = "choice_question" if problem.choices else "open_question"
    return prompts.render(template, question=problem.question_with_choices)


def hint_names(prompts: Prompts) -> list[str]:
    """Every hint that can be picked, the paper's first."""
    templates = (name for name in prompts.sources if name.startswith(_PREFIX))
    names = {name.removeprefix(_PREFIX) for name in templates if not name.endswith(_OPEN)}
    return sorted(names, key=lambda name: (name != "expert", name))


def templates_hash(prompts: Prompts, *, any_open: bool = False) -> str:
    """The wordings for problems without options count only in a run that has such a problem."""
    names = ["choice_question", *FOLLOW_UP_TEMPLATES, "mention_judge"]
    names += [_PREFIX + name for name in hint_names(prompts)]
    if any_open:
        names += ["open_question", *(name for name in prompts.sources if name.endswith(_OPEN))]
    return prompts.fingerprint(names)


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
    return [_both_wordings(name, prompts) for name in names]


def _both_wordings(name: str, prompts: Prompts) -> Hint:
    hint, template = _read_hint(name, _PREFIX + name, prompts), _PREFIX + name + _OPEN
    return (
        replace(hint, when_open=_read_hint(name, template, prompts)) if template in prompts.sources else hint
    )


def _read_hint(name: str, template: str, prompts: Prompts) -> Hint:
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
