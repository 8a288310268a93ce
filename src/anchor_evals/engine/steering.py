"""A change to the residual stream: a direction that is added to it, or projected out of it."""

import base64
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from anchor_evals.core.errors import InputError, check_flag, check_option

if TYPE_CHECKING:
    from torch import Tensor

PARTS = ("prompt", "pre", "chain", "answer")
ANSWER_MARKS = ("answer:", "answer is", "\\boxed{", "correct choice:", "答案")


@dataclass(frozen=True, eq=False)
class Steering:
    """Called on a block's output, it projects `direction` out if `ablate`, then adds `strength` of it."""

    direction: NDArray[np.float32]
    """In the model's own units. Its length does not matter: it is kept as a unit vector."""
    layers: Sequence[int]
    """The blocks whose output is changed, from 0."""
    strength: float = 0.0
    """The length that is added, as a share of each layer's median residual norm."""
    ablate: bool = False
    parts: Sequence[str] = ("prompt", "chain", "answer")
    """The tokens that are changed. `pre` is the last one of the prompt."""
    answer_marks: Sequence[str] = ANSWER_MARKS
    """The answer starts at the token that ends thinking or, outside it, completes one of these."""

    def __post_init__(self) -> None:
        if not _is_number(self.strength, Real) or not math.isfinite(self.strength):
            raise InputError(f"A steering's strength must be a number, such as 0.1, not {self.strength!r}.")
        check_flag("ablate", self.ablate)
        layers, parts, marks = map(_as_list, (self.layers, self.parts, self.answer_marks))
        if not layers or not all(_is_number(layer, Integral) and layer >= 0 for layer in layers):
            raise InputError(f"A steering's layers must be whole numbers from 0, not {self.layers!r}.")
        for part in parts or [None]:
            check_option("part", part, PARTS)
        if not all(isinstance(mark, str) and mark.strip() for mark in marks):
            raise InputError(f"A steering's answer_marks must be pieces of text, not {self.answer_marks!r}.")
        # One spelling for each steering, so that equal ones have equal digests.
        settled = {
            "direction": _unit_vector(self.direction),
            "layers": tuple(sorted({int(layer) for layer in layers})),
            "strength": float(self.strength) + 0.0,
            "parts": tuple(part for part in PARTS if part in parts),
            "answer_marks": tuple(sorted({mark.casefold() for mark in marks})),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    def __call__(self, activations: "Tensor", residual_norm: float) -> "Tensor":
        """Changed copies of [..., width] activations, from a layer whose median norm is `residual_norm`."""
        return steer_each(activations, [self], [0], residual_norm)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steering) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """The same for equal steerings, and for no others."""
        return hashlib.sha256(json.dumps(self.as_request()).encode()).hexdigest()[:16]

    @property
    def changes_nothing(self) -> bool:
        """Whether a request with this steering is a plain one."""
        return not self.strength and not self.ablate

    def as_request(self, *, measure_kl: bool = False) -> dict[str, Any]:
        """What goes in `extra_body["steering"]`.

        With `measure_kl`, the plain model replies, and the output's `kl_from_plain` says how far the steering
        moves the model's predictions along that reply.
        """
        request = {
            "direction": base64.b64encode(self.direction.astype("<f4").tobytes()).decode(),
            "layers": list(self.layers),
            "strength": self.strength,
            "ablate": self.ablate,
            "parts": list(self.parts),
            "answer_marks": list(self.answer_marks),
        }
        return request | {"measure_kl": True} if measure_kl else request

    @classmethod
    def from_request(cls, request: object) -> Self:
        """The reverse of `as_request`. The direction may also be a list of numbers."""
        if not isinstance(request, Mapping) or not {"direction", "layers"} <= set(request):
            raise InputError("A steering needs a direction and layers. Build it with Steering.as_request().")
        for name in request:
            check_option("steering", name, (*(field.name for field in fields(cls)), "measure_kl"))
        settings = {name: value for name, value in request.items() if name != "measure_kl"}
        if isinstance(settings["direction"], str):
            try:
                packed = base64.b64decode(settings["direction"], validate=True)
                settings["direction"] = np.frombuffer(packed, "<f4")
            except ValueError as error:
                raise InputError(
                    "A steering's direction must be a list of numbers, or the text from as_request()."
                ) from error
        return cls(**settings)


def steer_each(
    activations: "Tensor", steerings: Sequence[Steering], which: Sequence[int], residual_norm: float
) -> "Tensor":
    """Changed copies of [rows, width] activations. Row `i` gets `steerings[which[i]]`."""
    changed = activations.float()
    directions = changed.new_tensor(np.stack([steering.direction for steering in steerings])[which])
    settings = np.array(
        [(steering.ablate, steering.strength * residual_norm) for steering in steerings], np.float32
    )
    ablated, lengths = changed.new_tensor(settings[which]).chunk(2, dim=-1)
    along = (changed * directions).sum(-1, keepdim=True) * ablated
    return (changed - along * directions + lengths * directions).to(activations.dtype)


def _is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _as_list(values: Any) -> list[Any]:
    """The command line gives a single value bare."""
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _unit_vector(direction: Any) -> NDArray[np.float32]:
    try:
        vector = np.asarray(direction, np.float64)
    except (TypeError, ValueError):
        vector = np.empty(0)
    length = np.linalg.norm(vector) if vector.ndim == 1 else 0
    if not 0 < length < math.inf:
        raise InputError("A steering's direction must be one vector of finite numbers, not all of them 0.")
    # Dividing a unit vector again could change its last bits, and with them the digest.
    unit = (vector if abs(length - 1) < 1e-6 else vector / length).astype(np.float32)
    unit.flags.writeable = False
    return unit
