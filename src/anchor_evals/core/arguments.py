"""Reading arguments as they come from a command line or from Python."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import Any, TypeVar

from anchor_evals.core.errors import InputError

Made = TypeVar("Made")


def comma_list(value: object) -> list[str]:
    """The items of "a, b", or of a list, as text. Inspect passes either for `-T name=a,b`."""
    items = value if isinstance(value, list | tuple | range) else str(value).split(",")
    return [str(item).strip() for item in items]


def with_parameters(
    function: Callable[..., Made], name: str, parameters: Sequence[Parameter]
) -> Callable[..., Made]:
    """A function of `**arguments`, under this name and signature. It is given every default too."""
    defaults = {it.name: it.default for it in parameters if it.kind != it.VAR_KEYWORD}

    def call(**arguments: Any) -> Made:
        if unknown := [key for key in arguments if key not in defaults]:
            raise InputError(
                f"There is no argument {', '.join(unknown)}. The arguments are: {', '.join(defaults)}."
            )
        return function(**defaults | arguments)

    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__module__ = function.__doc__, function.__module__
    call.__signature__ = signature(function).replace(parameters=parameters)  # type: ignore[attr-defined]
    return call


def parameters_of(function: Callable[..., object], *, without: str) -> list[Parameter]:
    """All but one."""
    return [it for it in signature(function).parameters.values() if it.name != without]
