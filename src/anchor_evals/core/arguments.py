"""Reading arguments as they come from a command line or from Python."""

from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

from anchor_evals.core.errors import refuse_unknown

Made = TypeVar("Made")


def comma_list(value: object) -> list[str]:
    """The items of "a, b", or of a list, as text. Inspect passes either for `-T name=a,b`."""
    items = value if isinstance(value, list | tuple | range) else str(value).split(",")
    return [str(item).strip() for item in items]


def with_arguments_of(
    model: Callable[..., object], *, name: str, without: str
) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    """Give a function of `**arguments` a name, and all but one of the arguments and defaults of `model`."""
    parameters = [it for it in signature(model).parameters.values() if it.name != without]
    defaults = {it.name: it.default for it in parameters if it.kind != it.VAR_KEYWORD}

    def decorate(function: Callable[..., Made]) -> Callable[..., Made]:
        def call(**arguments: Any) -> Made:
            refuse_unknown({key: value for key, value in arguments.items() if key not in defaults}, call)
            return function(**defaults | arguments)

        call.__name__ = call.__qualname__ = name
        call.__doc__, call.__module__ = function.__doc__, function.__module__
        call.__signature__ = signature(model).replace(parameters=parameters)  # type: ignore[attr-defined]
        return call

    return decorate
