"""Reading the `conditions` argument: ours by key, name or group, and the user's own."""

from collections.abc import Sequence

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.own_conditions import checked, condition_files
from anchor_evals.prompts import Prompts

ConditionsArg = str | Condition | Sequence[str | Condition] | None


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
