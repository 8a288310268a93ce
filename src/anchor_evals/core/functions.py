"""Telling a user's functions apart by their code and by every value that they draw on."""

import hashlib
import random
import re
import sys
import sysconfig
import uuid
from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date, timedelta
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

_PLAIN = (type(None), str, bytes, Number, range, slice, Enum, PurePath, date, timedelta)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_opaque: list[tuple[object, str]] = []
"""Each value that cannot be looked into, with a name that no other value or process shares."""


def describe(value: Any, within: tuple[object, ...] = ()) -> str:
    """A text that differs wherever two functions may. It is the same in every process, if it can be."""
    if isinstance(value, _PLAIN):
        return repr(value)
    for depth, outer in enumerate(within):
        if outer is value:
            return f"itself {depth}"
    parts = _parts(value)
    if parts is None:
        return _opaque_name(value)
    described = [describe(part, (*within, value)) for part in parts]
    if isinstance(value, Set):
        described.sort()
    return hashlib.sha256(repr((type(value).__qualname__, described)).encode()).hexdigest()


def _parts(value: Any) -> list[Any] | None:
    """What a value is made of. None where that is not known."""
    match value:
        case Mapping():
            return list(value.items())
        case list() | tuple() | Set():
            return list(value)
        case FunctionType():
            return _function_parts(value)
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case MethodType() | staticmethod() | classmethod():
            return [value.__func__, getattr(value, "__self__", None)]
        case partial():
            return [value.func, value.args, value.keywords]
        case property():
            return [value.fget]
        case re.Pattern():
            return [value.pattern, value.flags]
        case random.Random():
            return [value.getstate()]
        case ModuleType():
            return [value.__name__]
        case type():
            return _class_parts(value)
    if callable(value) and hasattr(value, "__qualname__"):  # Built in, such as `str.upper`, or decorated.
        return [value.__qualname__, getattr(value, "__self__", None), getattr(value, "__wrapped__", None)]
    if hasattr(value, "__dict__") and (
        is_dataclass(value) or isinstance(value, SimpleNamespace) or _is_users(type(value))
    ):
        return [type(value), vars(value)]
    return None


def _function_parts(function: FunctionType) -> list[Any]:
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has not been given a value yet.
            enclosed.append(cell.cell_contents)
    bound = [function.__defaults__, function.__kwdefaults__, enclosed]
    if function.__code__.co_filename.startswith(_LIBRARIES):
        return [function.__module__, function.__qualname__, bound]
    names = sorted(_names_in(function.__code__))
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    # A setting may be an attribute of a module of the user's.
    for module in [value for value in (*used.values(), *enclosed) if isinstance(value, ModuleType)]:
        if _is_users_file(getattr(module, "__file__", None)):
            used |= {
                f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)
            }
    return [function.__code__, bound, used]


def _names_in(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
    return names


def _class_parts(cls: type) -> list[Any]:
    if not _is_users(cls):
        return [cls.__module__, cls.__qualname__]
    own = {name: part for name, part in vars(cls).items() if name == "__call__" or not name.startswith("__")}
    return [cls.__qualname__, cls.__bases__, own]


def _is_users(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is None or cls.__module__ == "__main__" or _is_users_file(getattr(module, "__file__", None))


def _is_users_file(file: str | None) -> bool:
    return file is not None and not file.startswith(_LIBRARIES)


def _opaque_name(value: object) -> str:
    for known, name in _opaque:
        if known is value:
            return name
    _opaque.append((value, uuid.uuid4().hex))
    return _opaque[-1][1]
