"""A store's files. A shard is a safetensors file of vectors and an index file that describes its rows.

Neither changes once written. The index file is begun first and renamed into place last, so a shard exists
whole or not at all, and vectors with no index under either name have lost it.
A sample can be in several shards, after a retry or an interrupted merge: the newest counts.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save

from anchor_evals.core.files import PARTIAL_SUFFIX, flush, partial_file, write_atomically

SampleKey = tuple[str, int]
"""A problem's id and the epoch."""


class Entry(NamedTuple):
    """One sample's rows, which lie together in a shard."""

    id: str
    epoch: int
    digest: str
    """Of the rows' text, token ids and labels."""
    start: int
    stop: int

    @property
    def key(self) -> SampleKey:
        return self.id, self.epoch


class Packed(NamedTuple):
    """Vectors as they are stored: `vectors * scales[..., None]` gives them back."""

    vectors: NDArray[np.float16]
    """[layers, positions, rows, width]"""
    scales: NDArray[np.float32]


def pack(vectors: NDArray[np.float32]) -> Packed:
    """Residual streams outgrow float16's 65,504, so each vector is brought under 2**15 first.

    The scale is a power of two and adds no rounding. That keeps 11 bits, where bfloat16 has 8.
    """
    _, exponents = np.frexp(np.abs(vectors).max(axis=-1))
    scales = np.ldexp(np.float32(1), np.maximum(exponents - 15, -126))
    return Packed((vectors / scales[..., None]).astype(np.float16, order="C"), scales)


def as_safetensors(arrays: Mapping[str, ArrayLike]) -> bytes:
    """safetensors writes an array's memory as it lies, whatever its strides."""
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})


@dataclass(frozen=True, eq=False)
class Shard:
    index_file: Path
    entries: Sequence[Entry] = ()
    damage: str | None = None

    @property
    def number(self) -> int:
        return int(self.index_file.stem)

    @property
    def vector_file(self) -> Path:
        return self.index_file.parent.parent / "shards" / f"{self.index_file.stem}.safetensors"

    def row_lines(self) -> list[bytes]:
        return self.index_file.read_bytes().splitlines(keepends=True)[1:]

    def read(self, layer: int, position: int) -> NDArray[np.float32]:
        """By place in the manifest's lists. The slice is contiguous, and nothing else leaves the disk."""
        with safe_open(self.vector_file, "numpy") as file:
            vectors: NDArray[np.float32] = file.get_slice("vectors")[layer, position].astype(np.float32)
            vectors *= file.get_slice("scales")[layer, position][:, None]
        return vectors

    def read_packed(self) -> Packed:
        return Packed(**load_file(self.vector_file))

    def delete(self) -> None:
        # In this order, no kill leaves vectors that look as if they had lost their index.
        for file in (self.vector_file, self.index_file):
            file.unlink(missing_ok=True)
            partial_file(file).unlink(missing_ok=True)


def write_shard(
    store: Path, number: int, entries: Sequence[Entry], row_lines: Sequence[bytes], packed: Packed
) -> Shard:
    shard = Shard(store / "index" / f"{number:08}.jsonl", entries)
    tensors, rows = as_safetensors(packed._asdict()), b"".join(row_lines)
    header = {"shard_bytes": len(tensors), "rows_bytes": len(rows), "samples": entries}
    try:
        partial_file(shard.index_file).write_bytes(json.dumps(header).encode() + b"\n" + rows)
        flush(partial_file(shard.index_file))
        write_atomically(shard.vector_file, tensors)
        partial_file(shard.index_file).replace(shard.index_file)
    except OSError:
        shard.delete()
        raise
    return shard


def delete_unfinished(store: Path) -> None:
    """What a killed writer left. Only the holder of the store's lock may call this."""
    for number in _numbers(store, "index", f".jsonl{PARTIAL_SUFFIX}") - _numbers(store, "index", ".jsonl"):
        Shard(store / "index" / f"{number}.jsonl").delete()


def list_shards(store: Path) -> list[Shard]:
    """Oldest first. Only the first line of each index file is read."""
    while True:
        files = _index_files(store)
        shards = [_open_shard(file) for file in files]
        # What looks like damage may be a running writer's merge.
        if not any(shard.damage for shard in shards) or files == _index_files(store):
            return shards


def newest_entries(shards: Iterable[Shard]) -> dict[SampleKey, tuple[Shard, Entry]]:
    return {entry.key: (shard, entry) for shard in shards for entry in shard.entries}


def _index_files(store: Path) -> list[Path]:
    """Those that should exist. Listed in this order, a write under way never looks like a loss."""
    vectors = _numbers(store, "shards", ".safetensors")
    unfinished = _numbers(store, "index", f".jsonl{PARTIAL_SUFFIX}")
    numbers = (vectors - unfinished) | _numbers(store, "index", ".jsonl")
    return [store / "index" / f"{number}.jsonl" for number in sorted(numbers)]


def _numbers(store: Path, folder: str, suffix: str) -> set[str]:
    return {file.name.removesuffix(suffix) for file in store.glob(f"{folder}/{'[0-9]' * 8}{suffix}")}


def _open_shard(index_file: Path) -> Shard:
    try:
        with index_file.open("rb") as stream:
            header: dict[str, Any] = json.loads(stream.readline())
            index_bytes = stream.tell() + header["rows_bytes"]
        shard = Shard(index_file, [Entry(*entry) for entry in header["samples"]])
        sizes = {index_file: index_bytes, shard.vector_file: header["shard_bytes"]}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return Shard(index_file, damage=f"{index_file} is missing, cut off or damaged")
    for file, expected in sizes.items():
        try:
            size = file.stat().st_size
        except FileNotFoundError:
            return Shard(index_file, shard.entries, f"{file} is missing")
        if size != expected:
            damage = f"{file} is cut off or damaged: it has {size:,} bytes and should have {expected:,}"
            return Shard(index_file, shard.entries, damage)
    return shard
