"""Errors that a user can mend. As click errors, `inspect` and `anchor-evals` print them with no traceback."""

from importlib.util import find_spec

from click import ClickException


class InputError(ClickException, ValueError):
    """Bad input. The message names the cause and the mend."""


def require_extra(extra: str, feature: str) -> None:
    """Name the extra to install where `feature` would otherwise die on an import."""
    modules = {"local": ("torch", "transformers"), "ray": ("ray",)}[extra]
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{feature} needs {' and '.join(missing)}. Install anchor-evals with its `{extra}` extra: "
            f'in a checkout, pip install ".[{extra}]"'
        )


def check_option(argument: str, value: object, options: tuple[str, ...]) -> None:
    """Refuse a value that is not among `options`."""
    if value not in options:
        raise InputError(f"{argument}={value!r} is not known. Use one of: {', '.join(options)}.")


def check_flag(argument: str, value: object) -> None:
    """Refuse text where a truth value is due: any text would count as true."""
    if not isinstance(value, bool):
        raise InputError(f"{argument}={value!r} must be true or false.")
