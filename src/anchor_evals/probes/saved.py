"""A trained probe on disk: `probe.json` says what it reads, and `probe.safetensors` holds its arrays."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel
from safetensors.numpy import load

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.core.files import write_atomically
from anchor_evals.core.formats import RELEASE, check_format
from anchor_evals.probes.devices import get_device
from anchor_evals.probes.directions import DIRECTION_METHODS, direction_key, unit_length
from anchor_evals.probes.machine import Machine
from anchor_evals.probes.splits import keys_of
from anchor_evals.problems.problem import Problem
from anchor_evals.store.shards import as_safetensors

PROBE_FORMAT = 2
_CARD, _ARRAYS = "probe.json", "probe.safetensors"


class Card(BaseModel):
    format: int = PROBE_FORMAT
    package_version: str = RELEASE
    target: str
    classes: list[str]
    """With two, the second is the positive class."""
    model: str
    revision: str | None
    dtype: str
    site: str
    layer: int
    position: str
    threshold: float | None
    """The positive class is predicted above this probability. With more classes, the likeliest is."""
    keep_mentions: bool
    bandwidth: float
    ridge: float
    iteration: int
    seen: list[str]
    """Hashes of the questions and families that it was trained or chosen on."""


@dataclass(frozen=True)
class Probe:
    card: Card
    machine: Machine
    directions: dict[str, np.ndarray] = field(default_factory=dict)
    """By `direction_key`, a row a class. A probe of format 1 has none."""

    def predict_proba(self, vectors: ArrayLike, device: str = "cpu") -> np.ndarray:
        """A row for each vector, a column for each of `card.classes`."""
        points, width = np.asarray(vectors, np.float32), len(self.machine.mean)
        if points.ndim != 2 or points.shape[1] != width or not np.isfinite(points).all():
            raise InputError(
                f"This probe reads finite vectors of shape [rows, {width}], and got {points.shape}."
            )
        return self.machine.probabilities(points, get_device(device))

    @property
    def default_method(self) -> str:
        """`means`, or `rfm` for a probe of format 1, which has no other.

        A classifier is fitted over all positions and may read a faint trace, so its direction can be nearly
        at right angles to the way in which the classes differ. Steering along it then does nothing.
        """
        return "means" if direction_key("means", False) in self.directions else "rfm"

    def direction(self, name: str, method: str | None = None, *, shuffled: bool = False) -> np.ndarray:
        """A unit vector in the model's own units that points towards the class of this name.

        Args:
            name: One of `card.classes`.
            method: `means` for the difference of means, `rfm`, or `linear`. By default, `default_method`.
            shuffled: Give the control: what the same method finds when the labels are shuffled.
        """
        check_option("class", name, tuple(self.card.classes))
        method = method or self.default_method
        check_option("method", method, DIRECTION_METHODS)
        column, key = self.card.classes.index(name), direction_key(method, shuffled)
        if key in self.directions:
            direction = self.directions[key][column].copy()
        elif method == "rfm" and not shuffled:
            direction = unit_length(self.machine.direction(column))
        else:
            raise InputError(
                f"This probe was saved without a {'shuffled-label' if shuffled else method} direction. "
                "Run `anchor-evals probe train STORE --out DIR` again to get one."
            )
        if not direction.any():
            raise InputError("This probe's training vectors do not differ by class, so it has no direction.")
        return np.asarray(direction)

    def has_seen(self, problem: Problem) -> bool:
        """Whether it was trained or chosen on this question, or on one of its family."""
        return not self._seen.isdisjoint(keys_of(problem.question, problem.family, problem.id))

    @cached_property
    def _seen(self) -> frozenset[str]:
        return frozenset(self.card.seen)

    def check_model(self, model: str, revision: str | None, source: str) -> None:
        """Refuse another model's activations. Equal revisions are the same weights under any name."""
        ours = self.card
        if ours.revision == revision if ours.revision and revision else ours.model == model:
            return
        names = [ours.model, model]
        if ours.model == model:
            names = [f"{model} at revision {each}" for each in (ours.revision, revision)]
        raise InputError(
            f"This probe was trained on {names[0]}, but {source} is from {names[1]}. A probe reads only its "
            "own model's activations: train one for this model with `anchor-evals probe train`."
        )

    def save(self, folder: str | Path) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        values = {part.name: getattr(self.machine, part.name) for part in fields(Machine)} | self.directions
        arrays = as_safetensors({name: value for name, value in values.items() if value is not None})
        card = self.card.model_dump() | {"sha256": hashlib.sha256(arrays).hexdigest()}
        write_atomically(folder / _ARRAYS, arrays)
        write_atomically(folder / _CARD, json.dumps(card, indent=1).encode() + b"\n")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """From a probe's folder, or from the `--out` folder of a sweep that made only one."""
        folder = _probe_folder(Path(folder).expanduser())
        mend = "Copy it again, or repeat `anchor-evals probe train`."
        try:
            recorded = json.loads((folder / _CARD).read_bytes())
            check_format(folder, "probe", recorded["format"], PROBE_FORMAT)
            card = Card.model_validate(recorded)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _CARD} is damaged. {mend}") from error
        arrays = (folder / _ARRAYS).read_bytes() if (folder / _ARRAYS).is_file() else b""
        if hashlib.sha256(arrays).hexdigest() != recorded.get("sha256"):
            raise InputError(f"{folder / _ARRAYS} is missing, cut off or from another probe. {mend}")
        loaded = load(arrays)
        directions = {name: loaded.pop(name) for name in list(loaded) if name.startswith("direction.")}
        values = {name: array if array.ndim else array.item() for name, array in loaded.items()}
        return cls(card, Machine(**values), directions)  # type: ignore[arg-type]


def _probe_folder(folder: Path) -> Path:
    if (folder / _CARD).is_file():
        return folder
    inside = sorted(card.parent for card in folder.glob(f"*/{_CARD}"))
    # Training saves `answer` unasked. A folder with one probe beside it must still name that probe.
    named = [probe for probe in inside if probe.name != "answer"] or inside
    if len(named) == 1:
        return named[0]
    if inside:
        raise InputError(f"{folder} holds several probes. Name one of: {', '.join(map(str, inside))}.")
    raise InputError(
        f"{folder} is not a saved probe: it has no {_CARD}. `anchor-evals probe train STORE --out DIR` "
        "saves each target's probe in DIR/TARGET."
    )
