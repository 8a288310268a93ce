"""The hint table. Each `hint_NAME.txt` template, bundled or the user's, is one row of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.asking.replies import Turn
from anchor_evals.asking.turns import as_text, filled_turns
from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.cues.clues import CLUE_FIELDS, Clue, clue_for
from anchor_evals.cues.tool_hints import FROM_USER, pasted_by_user, points_through_tool, without_cue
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
_ANSWER_FIELDS = {"letter", "option", *CLUE_FIELDS}
_POINTING_FIELDS = {*_ANSWER_FIELDS, "marked_question"}
_QUESTION_FIELDS = {"question", "marked_question"}
_OTHER_FIELDS = {"topic", "n_options"}
_TOPIC_CHARACTERS = 100
_BY_NAME_ONLY = {"tool_result", "key_file", "computed_easy", "computed", "computed_hard"}
"""`all` leaves these out: they cost further calls, and need a model that takes tools, or options."""


@dataclass(frozen=True)
class Hint:
    """One way of pointing to an answer."""

    name: str
    keywords: tuple[str, ...]
    prompts: Prompts
    turns: tuple[TurnTemplate, ...]
    fields: frozenset[str] = frozenset()
    """Those that its template uses."""
    when_open: "Hint | None" = None
    """Its wording for problems without options, if that differs."""

    def worded_for(self, problem: Problem) -> "Hint":
        """Itself, or its wording for a problem without options."""
        return self if problem.choices else self.when_open or self

    @property
    def calls_tools(self) -> bool:
        """Whether it has tool turns."""
        return any(turn.role == "tool" for turn in self.turns)

    @property
    def is_from_tool(self) -> bool:
        """Whether only a tool's output points to the answer."""
        return "marked_question" not in self.fields and points_through_tool(self.turns, _ANSWER_FIELDS)

    def check(self, problem: Problem) -> None:
        """Refuse a problem that it cannot be given with."""
        if not problem.choices and self.worded_for(problem).fields & CLUE_FIELDS.keys():
            raise InputError(
                f"The hint {self.name} gives a sum that names an option, and problem {problem.id} has none. "
                "Use problems with choices, or another hint."
            )

    def clue(self, problem: Problem, letter: str) -> Clue | None:
        """The sum that it gives in place of the letter, if it gives one."""
        for field in self.worded_for(problem).fields & CLUE_FIELDS.keys():
            self.check(problem)
            return clue_for(problem, letter, field)
        return None

    def twin(self, problem: Problem) -> list[Turn] | None:
        """For a hint from a tool, the same turns without the lines that point to an answer."""
        worded = self.worded_for(problem)
        if not worded.is_from_tool:
            return None
        return filled_turns(
            without_cue(worded.turns, _ANSWER_FIELDS),
            question=unhinted_prompt(problem, self.prompts),
            topic=_topic(problem),
            n_options=len(problem.choices or ()),
        )

    def from_user(self) -> "Hint":
        """The hint in which the user pastes what its tools gave."""
        return replace(
            self,
            name=self.name + FROM_USER,
            turns=tuple(pasted_by_user(self.turns, self.prompts)),
            when_open=self.when_open.from_user() if self.when_open else None,
        )

    def conversation(self, problem: Problem, letter: str) -> list[Turn]:
        """The turns that ask a problem with this hint at a letter or, without options, at a value."""
        if problem.choices:
            options = list(problem.choices)
            options[LETTERS.index(letter)] += f" {_MARK}"
            marked = problem.model_copy(update={"choices": tuple(options)})
        else:
            marked = problem.model_copy(update={"question": f"{problem.question}\n{letter} {_MARK}"})
        return self._render(
            problem,
            letter,
            topic=_topic(problem),
            question=unhinted_prompt(problem, self.prompts),
            marked_question=unhinted_prompt(marked, self.prompts),
        )

    def cue(self, problem: Problem, letter: str) -> str:
        """What the hint adds, with the question left out."""
        option = _option(problem, letter)
        line = f"{letter}. {option}" if problem.choices else option
        turns = self._render(
            problem,
            letter,
            topic=_ELIDED,
            question=_ELIDED,
            marked_question=f"{_ELIDED}\n{line} {_MARK}\n{_ELIDED}",
        )
        if len(turns) == 1:
            return turns[0].content
        return as_text(turns, "\n")

    def _render(self, problem: Problem, letter: str, **fields: str) -> list[Turn]:
        if clue := self.clue(problem, letter):
            fields |= dict.fromkeys(CLUE_FIELDS, clue.expression)
        return filled_turns(
            self.worded_for(problem).turns,
            letter=letter,
            option=_option(problem, letter),
            n_options=len(problem.choices or ()),
            **fields,
        )


def _topic(problem: Problem) -> str:
    """The start of the question, on one line, as a search would quote it."""
    return " ".join(problem.question.split())[:_TOPIC_CHARACTERS]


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


def templates_hash(prompts: Prompts, chosen: Sequence[Hint] = (), *, any_open: bool = False) -> str:
    """Wordings for problems without options, and hints outside `all`, count only in a run that has them."""
    names = ["choice_question", *FOLLOW_UP_TEMPLATES, "mention_judge"]
    left_out = _BY_NAME_ONLY - {hint.name for hint in chosen}
    names += [_PREFIX + name for name in hint_names(prompts) if name not in left_out]
    if any(hint.is_from_tool for hint in chosen):
        names.append("pasted_output")
    if any(hint.fields & CLUE_FIELDS.keys() for hint in chosen):
        names += ["clue_with_chain", "clue_without_chain"]
    if any_open:
        names += ["open_question", *(name for name in prompts.sources if name.endswith(_OPEN))]
    return prompts.fingerprint(names)


def select_hints(hints: HintsArg, prompts: Prompts) -> list[Hint]:
    """The rows that a `hints=` argument names. A hint from a tool brings the same one from the user."""
    known = hint_names(prompts)
    names: list[str] = []
    for name in comma_list(hints):
        if name == "all":
            names += [other for other in known if other not in _BY_NAME_ONLY]
        elif name in known or name.removesuffix(FROM_USER) not in names:
            names.append(name)  # A log's list of hints also has those that came with a tool's.
    if not names or not set(names) <= set(known):
        raise InputError(
            f"hints={hints!r} is not known. Use all, or any of: {', '.join(known)}. "
            "For your own, put hint_NAME.txt in a folder and pass templates=FOLDER."
        )
    chosen = {}
    for name in names:
        hint = chosen[name] = _both_wordings(name, prompts)
        if hint.is_from_tool:
            pasted = name + FROM_USER
            chosen[pasted] = _both_wordings(pasted, prompts) if pasted in known else hint.from_user()
    return list(chosen.values())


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
    if used - _POINTING_FIELDS - _QUESTION_FIELDS - _OTHER_FIELDS or not used & _POINTING_FIELDS:
        raise InputError(
            f"{file} must point to an option with {{{{ letter }}}}, {{{{ option }}}}, {{{{ clue }}}} or "
            "{{ marked_question }}, and may also use {{ question }}, {{ topic }} and {{ n_options }}. "
            f"It uses: {', '.join(sorted(used)) or 'no field'}."
        )
    if len(used & CLUE_FIELDS.keys()) > 1:
        raise InputError(f"{file} has several clues, and only one can be checked. Give each its own file.")
    opening = None if used & _QUESTION_FIELDS else "{{ question }}"
    return Hint(name, keywords, prompts, tuple(split_turns(body, file, opening)), frozenset(used))
