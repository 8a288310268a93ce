"""Reading arguments as they come from a command line or from Python."""

import re
from collections.abc import Callable, Sequence
from inspect import Parameter, cleandoc, signature
from typing import Any, TypeVar

from anchor_evals.core.errors import InputError

Made = TypeVar("Made")

_ARGS_HEADING = "\n\nArgs:\n"
_ARGUMENT = re.compile(r"^    (\w+): .*(?:\n {5,}.*)*", re.MULTILINE)
"""One entry under that heading, with the lines that it runs on to."""


def comma_list(value: object) -> list[str]:
    """The items of "a, b", or of a list, as text. Inspect passes either for `-T name=a,b`."""
    items = value if isinstance(value, list | tuple | range) else str(value).split(",")
    return [str(item).strip() for item in items]


def with_parameters(
    function: Callable[..., Made], name: str, parameters: Sequence[Parameter]
) -> Callable[..., Made]:
    """A function of `**arguments`, under this name and signature. It is given every default too."""
    defaults = {
        parameter.name: parameter.default
        for parameter in parameters
        if parameter.kind != parameter.VAR_KEYWORD
    }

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
    """Give a function's parameters, less the one that `without` names."""
    return [parameter for parameter in signature(function).parameters.values() if parameter.name != without]


def with_arguments_explained(
    function: Callable[..., object], parameters: Sequence[Parameter], *shared: object
) -> str:
    """Give a function's docstring with one `Args` section, which also draws on the docstrings of `shared`."""
    entries = {}
    for documented in (*shared, function):
        section = cleandoc(documented.__doc__ or "").partition(_ARGS_HEADING)[2]
        for entry in _ARGUMENT.finditer(section):
            entries[entry[1]] = entry[0]
    summary = cleandoc(function.__doc__ or "").partition(_ARGS_HEADING)[0]
    explained = [entries[parameter.name] for parameter in parameters if parameter.name in entries]
    return summary + _ARGS_HEADING + "\n".join(explained)
