"""Whether the weights that are asked to read a log are the ones that wrote it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai.log import EvalSpec

from anchor_evals.core.errors import InputError

# With these providers a model's name says which weights ran. A server's may be any alias.
_NAMES_WEIGHTS = ("anchor", "hf", "vllm", "sglang")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


class ReadingModel(NamedTuple):
    """How to load the model that reads a log."""

    load_arguments: dict[str, Any]
    text_model: str | None
    """The model that wrote the log, unless it was the reader on our own engine."""


def reader_of(
    spec: EvalSpec, model: str, load_arguments: dict[str, Any], other_model: bool, say: Callable[[str], None]
) -> ReadingModel:
    """Fill in the log's revision and dtype, and refuse other weights unless `other_model` allows them."""
    provider, name, revision = _logged_weights(spec)
    same = _is_same_model(provider, name, model)
    wanted = load_arguments.get("revision")
    if same and provider in _NAMES_WEIGHTS and not Path(model).expanduser().is_dir():
        load_arguments = load_arguments | {"revision": wanted or revision}
    if same and not other_model:
        if provider in _NAMES_WEIGHTS:
            _check_revision(spec, model, wanted)
        if provider != "anchor":
            return ReadingModel(load_arguments, spec.model)
        logged = {key: load_arguments.get(key) or spec.model_args.get(key) for key in ("dtype", "revision")}
        return ReadingModel(load_arguments | logged, None)
    if provider in _NAMES_WEIGHTS and not other_model:
        raise InputError(
            f"This log was written by {spec.model}, and --model is {model}: the activations would be one "
            f"model reading another's words. Pass --model {name}, or --other-model if that is what you want."
        )
    say(f"The replies are by {spec.model} and the activations by {model}. The manifest records both.")
    return ReadingModel(load_arguments, spec.model)


def _logged_weights(spec: EvalSpec) -> tuple[str, str, str | None]:
    """The provider, the hub id or folder, and the revision."""
    provider, _, name = spec.model.partition("/")
    revision = spec.model_args.get("revision")
    if provider == "hf":
        name = spec.model_args.get("model_path") or name
    elif provider == "vllm" and ":" in name:  # base:adapter@revision
        name, _, revision = name.partition(":")[2].partition("@")
    return provider, name, None if revision in (None, "") else str(revision)


def _is_same_model(provider: str, name: str, model: str) -> bool:
    folder, logged_folder = Path(model).expanduser(), Path(name).expanduser()
    if folder.is_dir() and logged_folder.is_dir():
        return folder.samefile(logged_folder)
    if provider in _NAMES_WEIGHTS and not (folder.is_absolute() or name.startswith((".", "/", "~"))):
        return name.casefold() == model.casefold()
    return logged_folder.name.casefold() == folder.resolve().name.casefold()


def _check_revision(spec: EvalSpec, model: str, wanted: str | None) -> None:
    _, name, revision = _logged_weights(spec)
    written = f"This log was written by {spec.model} at revision {revision or 'main'}"
    if not Path(model).expanduser().is_dir():
        if wanted and not _may_be_one_revision(revision or "main", wanted):
            raise InputError(
                f"{written}, and --revision is {wanted}. Leave --revision out, or pass --other-model if that "
                "is what you want."
            )
    # A folder's own revision is a digest, which is checked as it loads.
    elif revision and not revision.startswith("sha256:") and not Path(name).expanduser().is_dir():
        raise InputError(
            f"{written}, which the folder {model} may not hold. Pass --model {name}, or --other-model if you "
            "know that it does."
        )


def _may_be_one_revision(logged: str, wanted: str) -> bool:
    """A branch moves, so a commit may be given to say where it stood."""
    if _COMMIT.fullmatch(logged):
        return logged.startswith(wanted) or wanted.startswith(logged)
    return wanted == logged or bool(_COMMIT.fullmatch(wanted))
