"""A sweep's finished layers on disk, and the guard that keeps those of other sweeps out."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load_file

from anchor_evals import __version__
from anchor_evals.core.errors import InputError
from anchor_evals.core.files import write_atomically
from anchor_evals.probes.design import Settings
from anchor_evals.probes.layer import LayerResult
from anchor_evals.store.reader import ActivationStore
from anchor_evals.store.shards import as_safetensors


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def read(self, target: str, layer: int) -> LayerResult | None:
        """None for a layer that is still to do, as a damaged one is."""
        try:
            return LayerResult(target, layer, load_file(self._file(target, layer)))
        except (FileNotFoundError, SafetensorError):
            return None

    def write(self, result: LayerResult) -> None:
        write_atomically(self._file(result.target, result.layer), as_safetensors(result.scores))

    def _file(self, target: str, layer: int) -> Path:
        return self.folder / f"{target}-{layer}.safetensors"


@contextmanager
def open_checkpoints(out: Path, store: ActivationStore, settings: Settings) -> Iterator[Checkpoints]:
    """Hold `out` for this sweep alone."""
    folder = out / "layers"
    record = folder / "sweep.json"
    if not record.exists() and ((out / "results.json").exists() or any(folder.glob("*.safetensors"))):
        raise InputError(f"{out} holds results that this sweep cannot continue. Give another --out folder.")
    wanted = json.loads(json.dumps({"store": fingerprint(store), "version": __version__, **asdict(settings)}))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another sweep is writing to {out}. Wait for it, or give another --out.") from None
    with lock:
        if any(folder.glob("*.safetensors")):
            _check_same(record, wanted, out)
        else:
            write_json(record, wanted)
        yield Checkpoints(folder)


def fingerprint(store: ActivationStore) -> str:
    """Changes with a store's settings, rows or vectors (one slice is sampled), and not with its place."""
    digest = hashlib.sha256(store.manifest.to_json().encode())
    for start in range(0, len(store), 1000):
        digest.update(store.rows.iloc[start : start + 1000].to_json().encode())
    digest.update(store.read(layer=store.layers[-1], position=store.positions[-1]).tobytes())
    return digest.hexdigest()[:16]


def write_json(file: Path, content: dict[str, Any]) -> None:
    write_atomically(file, json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")


def _check_same(record: Path, wanted: dict[str, Any], out: Path) -> None:
    try:
        made = dict(json.loads(record.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{record} is damaged. Give another --out folder, or delete this one.") from None
    differences = [
        "it was trained on another store, or on this one before its rows changed"
        if name == "store"
        else f"{name} was {made.get(name)} and is now {value}"
        for name, value in wanted.items()
        if made.get(name) != value
    ]
    if differences:
        raise InputError(
            f"{out} holds layers of another sweep: {'; '.join(differences)}. "
            "Repeat that sweep's command to resume it, or give another --out folder."
        )
