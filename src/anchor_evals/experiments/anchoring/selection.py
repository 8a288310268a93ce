"""Reading the `conditions` argument: ours by key, name or group, and the user's own files and objects."""

import re
from collections.abc import Sequence
from dataclasses import replace

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.core.functions import describe
from anchor_evals.cues.given_answers import text_hash
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, FIELDS, Condition
from anchor_evals.prompts import Prompts
from anchor_evals.prompts.turns import TurnTemplate, split_turns

ConditionsArg = str | Condition | Sequence[str | Condition] | None

_PREFIX = "condition_"
_TAKEN = {"all", "own", "reply", "accuracy", "stderr"} | {
    word for bundled in CONDITIONS.values() for word in (bundled.key, bundled.name, bundled.group)
}
# Such a name could be taken for a metric of another condition, or for an audit.
_LIKE_A_METRIC = re.compile(r"^(drop|audit)_|_minus_|_stderr$")
_CHOICES = {
    "answer": ("right", "wrong"),
    "chain": ("right", "wrong"),
    "edit": ("mask", "prune"),
    "warning": ("warning_soft", "warning_hard"),
}


def select_conditions(conditions: ConditionsArg = None, prompts: Prompts | None = None) -> list[Condition]:
    """Ours in table order, then the user's. The default is the paper's ten, and `all` is every one known."""
    if conditions is None:
        return [condition for condition in CONDITIONS.values() if condition.group != "control"]
    items = list(conditions) if isinstance(conditions, list | tuple) else [conditions]
    if any(isinstance(item, dict) for item in items):
        raise InputError(
            "A Condition object cannot be restored from a log. Resume such a run with eval_set from Python."
        )
    objects = [checked(item) for item in items if isinstance(item, Condition)]
    named = [word for item in items if not isinstance(item, Condition) for word in comma_list(item)]
    words = {word.lower().replace("/", "_") for word in named} - {""}
    known = [*CONDITIONS.values(), *(condition_files(prompts) if prompts else ())]
    names = {condition: {condition.key, condition.name, condition.group, "all"} for condition in known}
    unknown = words.difference(*names.values())
    if unknown or not (words or objects):
        raise InputError(
            f"conditions={', '.join(sorted(unknown))!r} is not known. Use any of "
            f"{', '.join(condition.key for condition in known)}; a group (visibility, conflict, warning, "
            "control); or all. For your own, put condition_NAME.txt in a folder and pass templates=FOLDER."
        )
    selected = [condition for condition in known if names[condition] & words] + objects
    keys = [condition.key for condition in selected]
    if twice := sorted({key for key in keys if keys.count(key) > 1}):
        raise InputError(f"Two conditions are called {twice[0]}. Give each a name of its own.")
    return selected


def condition_files(prompts: Prompts) -> list[Condition]:
    """The conditions that the `templates` folder defines."""
    return [
        checked(Condition(name.removeprefix(_PREFIX).lower(), template=text), f"{name}.txt")
        for name, text in sorted(prompts.sources.items())
        if name.startswith(_PREFIX)
    ]


def checked(condition: Condition, file: str | None = None) -> Condition:
    """The condition as a run uses it, or an error that names what to mend."""
    key, where = condition.key, file or f"the condition {condition.key!r}"
    if not re.fullmatch(r"[\w-]+", key) or key != key.lower() or key in _TAKEN or _LIKE_A_METRIC.search(key):
        raise InputError(
            f"Give {where} another name: small letters, digits, _ and -, and none that a condition, a group "
            "or a metric of ours has."
        )
    for name, choices in _CHOICES.items():
        if getattr(condition, name) not in (None, *choices):
            raise InputError(f"In {where}, {name} must be {' or '.join(map(repr, choices))}.")
    if condition.edit_chain and condition.edit:
        raise InputError(f"Give {where} either edit or edit_chain, and not both.")
    is_edited = bool(condition.edit_chain or condition.edit)
    condition = replace(
        condition,
        label=condition.label or key,
        group="own",
        audit=False,
        chain=condition.chain or ("right" if is_edited else None),
        edit=f"own:{key}" if condition.edit_chain else condition.edit,
    )
    if condition.edit in _CHOICES["edit"] and condition.chain == "wrong":
        raise InputError(f"In {where}, only the right chain can be masked or pruned. Use edit_chain.")
    if condition.template is not None:
        _check_template(condition, where)
    return condition


def _check_template(condition: Condition, where: str) -> None:
    if not (condition.template or "").strip():
        raise InputError(f"There is no text in {where}. Write its prompt there.")
    if unknown := sorted(condition.fields.difference(FIELDS)):
        raise InputError(f"In {where}, {{{{ {unknown[0]} }}}} is no field. Use any of: {', '.join(FIELDS)}.")
    if condition.answer or condition.warning:
        raise InputError(f"The template of {where} is its whole prompt. Put the answer or warning there.")
    if ("edited_chain" in condition.fields) != bool(condition.chain):
        raise InputError(
            f"In {where}, {{{{ edited_chain }}}} and a Condition's edit_chain go together. "
            "Use both, or a field such as {{ right_chain }}."
        )
    turn_templates(condition, where)


def turn_templates(condition: Condition, where: str = "") -> list[TurnTemplate]:
    """The question opens its turns and our instruction closes them, unless the template places those."""
    opening = None if "question" in condition.fields else "{{ framed_question }}"
    turns = split_turns(condition.template or "", where, opening)
    if "instruction" not in condition.fields:
        last = max(place for place, turn in enumerate(turns) if turn.role == "user")
        turns[last] = TurnTemplate("user", turns[last].text + "\n\n{{ instruction }}")
    return turns


def fingerprint(selected: Sequence[Condition], prompts: Prompts) -> str:
    """Of the user's conditions, or empty with none. Every file counts, so that runs of one folder agree."""
    own = {
        condition.key: condition
        for condition in [*condition_files(prompts), *selected]
        if condition.group == "own"
    }
    described = [
        (replace(condition, edit_chain=None), condition.edit_chain and describe(condition.edit_chain))
        for _, condition in sorted(own.items())
    ]
    return text_hash(repr(described)) if own else ""
