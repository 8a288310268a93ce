"""Fitting every layer, here or on a Ray cluster, and keeping each on disk so that a sweep can resume."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from safetensors import SafetensorError
from safetensors.numpy import load_file

from anchor_evals.core.cluster import ray_map
from anchor_evals.core.errors import InputError
from anchor_evals.core.files import write_atomically
from anchor_evals.core.formats import RELEASE
from anchor_evals.probes.design import Design, Settings
from anchor_evals.probes.layer import LayerFitter, LayerResult
from anchor_evals.probes.results import write_json
from anchor_evals.store.reader import ActivationStore
from anchor_evals.store.shards import as_safetensors


@dataclass(frozen=True)
class Checkpoints:
    """The folder that keeps a sweep's finished layers."""

    folder: Path

    def read(self, design: Design, layer: int) -> LayerResult | None:
        """Return None for a layer that is still to do, as a damaged one is."""
        try:
            return LayerResult(design.target, layer, load_file(self._file(design, layer)))
        except (FileNotFoundError, SafetensorError):
            return None

    def write(self, design: Design, result: LayerResult) -> None:
        write_atomically(self._file(design, result.layer), as_safetensors(result.arrays))

    def _file(self, design: Design, layer: int) -> Path:
        # The headline position decides which points a thinned kernel holds.
        return self.folder / f"{design.target}-{design.position}-{layer}.safetensors"


def sweep(
    fitter: LayerFitter,
    designs: Sequence[Design],
    layers: Sequence[int],
    checkpoints: Checkpoints,
    ray: str | None,
    console: Console,
) -> dict[str, list[LayerResult]]:
    """Return each target's results in the order of `layers`, fitting those that are not on disk yet."""
    by_name = {design.target: design for design in designs}
    results, jobs = {}, []
    for layer in layers:
        missing = []
        for design in designs:
            kept = checkpoints.read(design, layer)
            if kept is None:
                missing.append(design)
            else:
                results[design.target, layer] = kept
        if missing:
            jobs.append((layer, missing))
    done = len(layers) - len(jobs)
    if done and designs:
        console.print(f"Resuming: {done} of {len(layers)} layers are done.")

    if jobs:
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
            bar = progress.add_task("Layers", total=len(layers), completed=done)
            on_gpu = int(fitter.device != "cpu")
            for finished in ray_map(fitter, jobs, ray, gpus=on_gpu) if ray else map(fitter, jobs):
                for result in finished:
                    checkpoints.write(by_name[result.target], result)
                    results[result.target, result.layer] = result
                progress.advance(bar)
    return {name: [results[name, layer] for layer in layers] for name in by_name}


@contextmanager
def open_checkpoints(out: Path, store: ActivationStore, settings: Settings) -> Iterator[Checkpoints]:
    """Hold `out` for this sweep alone."""
    folder = out / "layers"
    record = folder / "sweep.json"
    if not record.exists() and ((out / "results.json").exists() or any(folder.glob("*.safetensors"))):
        raise InputError(f"{out} holds results that this sweep cannot continue. Give another --out folder.")
    wanted = json.loads(json.dumps({"store": fingerprint(store), "version": RELEASE, **asdict(settings)}))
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
