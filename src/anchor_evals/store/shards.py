"""A store's files. A shard is a safetensors file of vectors and an index file that describes its rows.

Neither changes once written. The index file is begun first and renamed into place last, so a shard exists
whole or not at all, and vectors with no index under either name have lost it.
A sample can be in several shards, after a retry or an interrupted merge: the newest counts.

`shards/NUMBER.safetensors` holds `vectors` (float16, layers x positions x rows x width) and `scales`
(float32, layers x positions x rows). An activation is its vector times its scale. The scale is a power of two
that brings the vector's largest entry just under 2**15, so nothing overflows, and entries keep 11 significant
bits down to about 1e-8 of the largest.

The first line of `index/NUMBER.jsonl` holds the sizes of the shard and of the remaining lines (`shard_bytes`,
`rows_bytes`); `samples`, a list of [id, epoch, digest of its lines, first row, last row + 1]; `slices`, a
CRC-32 for each layer and position; and its own `checksum`. Each further line is a row, identified by `id`,
`epoch` and `branch`. Format 1 has only the digests, and can be extended.

Files are written as `NAME.partial`, flushed and renamed. The loss of both files of one shard cannot be seen.
Each write is one shard, and small ones are merged up to about 64 MiB or 256 rows. A writer holds the
operating system's lock on `.lock`, which ends with its process.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from anchor_evals.core.files import PARTIAL_SUFFIX, flush, partial_file, write_atomically
from anchor_evals.store.checksums import DamageError, slice_checksum, with_checksum, without_checksum
from anchor_evals.store.lines import SampleKey, lines_digest, sample_key
from anchor_evals.store.manifest import Manifest

_FORMAT_1_HEADER = {"shard_bytes", "rows_bytes", "samples"}


class Entry(NamedTuple):
    """One sample's rows, which lie together in a shard."""

    id: str
    epoch: int
    digest: str
    """Of the rows' lines in the index."""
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
    checksums: NDArray[np.uint32] | None = None
    """Of the vectors, [layers, positions]. Format 1 has none."""
    damage: str | None = None

    @property
    def number(self) -> int:
        return int(self.index_file.stem)

    @property
    def vector_file(self) -> Path:
        return self.index_file.parent.parent / "shards" / f"{self.index_file.stem}.safetensors"

    def row_lines(self) -> list[bytes]:
        """Every row. Like each reader here, it raises DamageError for what is not as it was written."""
        with self.index_file.open("rb") as stream:
            lines = stream.readlines()[1:]
        for entry in self.entries:
            self._check_lines(entry, lines[entry.start : entry.stop])
        return lines

    def sample_lines(self, entry: Entry) -> list[bytes]:
        """The rows of one sample."""
        with self.index_file.open("rb") as stream:
            lines = list(islice(stream, 1 + entry.start, 1 + entry.stop))
        self._check_lines(entry, lines)
        return lines

    def read(self, layer: int, position: int) -> NDArray[np.float32]:
        """By place in the manifest's lists. The slice is contiguous, and nothing else leaves the disk."""
        with self._tensors() as file:
            stored, scales = self._slice(file, layer, position)
        vectors = stored.astype(np.float32)
        vectors *= scales[:, None]
        return vectors

    def slices(self, manifest: Manifest) -> Iterator[tuple[tuple[int, int], Packed]]:
        """Each layer and position by its place, as it is stored."""
        with self._tensors() as file:
            for layer, position in np.ndindex(len(manifest.layers), len(manifest.positions)):
                yield (layer, position), self._slice(file, layer, position)

    def _check_lines(self, entry: Entry, lines: list[bytes]) -> None:
        if lines_digest(lines) != entry.digest:
            raise DamageError(f"{self.index_file} is damaged: the rows of {entry.id} fail their checksum")

    @contextmanager
    def _tensors(self) -> Iterator[Any]:
        try:
            with safe_open(self.vector_file, "numpy") as file:
                if [file.get_slice(name).get_dtype() for name in Packed._fields] != ["F16", "F32"]:
                    raise DamageError(f"{self.vector_file} is damaged: its numbers have another type")
                yield file
        except SafetensorError as error:
            raise DamageError(f"{self.vector_file} is cut off or damaged ({error})") from error

    def _slice(self, file: Any, layer: int, position: int) -> Packed:
        found = Packed(*(file.get_slice(name)[layer, position] for name in Packed._fields))
        if self.checksums is None:
            # The writer refuses these, so in format 1 they are the one sign of damage.
            if not (np.isfinite(found.vectors).all() and np.isfinite(found.scales).all()):
                raise DamageError(f"{self.vector_file} is damaged: it holds NaN or infinite numbers")
        elif slice_checksum(*found) != self.checksums[layer, position]:
            raise DamageError(f"{self.vector_file} is damaged: its vectors fail their checksum")
        return found

    def delete(self) -> None:
        # In this order, no kill leaves vectors that look as if they had lost their index.
        for file in (self.vector_file, self.index_file):
            file.unlink(missing_ok=True)
            partial_file(file).unlink(missing_ok=True)


def write_shard(
    store: Path, number: int, entries: Sequence[Entry], row_lines: Sequence[bytes], packed: Packed
) -> Shard:
    checksums = [list(map(slice_checksum, *layer)) for layer in zip(*packed, strict=True)]
    shard = Shard(store / "index" / f"{number:08}.jsonl", entries, np.array(checksums, np.uint32))
    tensors, rows = as_safetensors(packed._asdict()), b"".join(row_lines)
    header = with_checksum(
        {"shard_bytes": len(tensors), "rows_bytes": len(rows), "samples": entries, "slices": checksums}
    )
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


def list_shards(store: Path, *, verify: Manifest | None = None) -> list[Shard]:
    """Oldest first. Given the store's manifest as `verify`, it reads and checks every byte."""
    shards: dict[Path, Shard] = {}
    while True:
        files = _index_files(store)
        shards = {file: shards.get(file) or _open_shard(file, verify) for file in files}
        # What looks like damage may be a running writer's merge.
        if not any(shard.damage for shard in shards.values()) or files == _index_files(store):
            return list(shards.values())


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


def _open_shard(index_file: Path, verify: Manifest | None) -> Shard:
    try:
        shard, sizes = _read_header(index_file)
    except (FileNotFoundError, ValueError, KeyError, TypeError, IndexError, DamageError):
        return Shard(index_file, damage=f"{index_file} is missing, cut off or damaged")
    try:
        for file, expected in sizes.items():
            if (size := file.stat().st_size) != expected:
                raise DamageError(
                    f"{file} is cut off or damaged: it has {size:,} bytes and should have {expected:,}"
                )
        if verify:
            shard.row_lines()
            for _ in shard.slices(verify):
                pass
    except FileNotFoundError:
        return replace(shard, damage=f"{shard.vector_file} is missing")
    except DamageError as error:
        return replace(shard, damage=str(error))
    return shard


def _read_header(index_file: Path) -> tuple[Shard, dict[Path, int]]:
    """The shard, and the size that each of its files should have."""
    with index_file.open("rb") as stream:
        header, header_bytes = dict(json.loads(stream.readline())), stream.tell()
    shard = Shard(index_file, [Entry(*entry) for entry in header["samples"]])
    if header.keys() == _FORMAT_1_HEADER:
        _check_against_rows(shard)
    else:
        shard = replace(shard, checksums=np.array(without_checksum(header)["slices"], np.uint32))
    return shard, {index_file: header_bytes + header["rows_bytes"], shard.vector_file: header["shard_bytes"]}


def _check_against_rows(shard: Shard) -> None:
    """A header of format 1 has no checksum. The rows have, and they say the same things."""
    lines = shard.row_lines()
    keys = [sample_key(json.loads(lines[entry.start])) for entry in shard.entries]
    edges = [0, *(edge for entry in shard.entries for edge in (entry.start, entry.stop)), len(lines)]
    if keys != [entry.key for entry in shard.entries] or edges[::2] != edges[1::2]:
        raise ValueError("the header does not describe the rows")
