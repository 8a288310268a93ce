"""Writing an activation store, so that a kill at any moment loses nothing that was reported as written."""

import json
import logging
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Self

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import ArrayLike

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import write_atomically
from anchor_evals.store.checksums import DamageError
from anchor_evals.store.lines import SampleKey, StoredRow, as_lines, lines_digest, sample_key
from anchor_evals.store.manifest import MANIFEST_FILE, Manifest
from anchor_evals.store.shards import (
    Entry,
    Packed,
    Shard,
    delete_unfinished,
    list_shards,
    newest_entries,
    pack,
    write_shard,
)
from anchor_evals.store.upgrades import check_same_task_version

# Each write is a shard of its own, and small shards are merged up to these sizes for quick reading.
_SHARD_BYTES = 64 * 2**20
_SHARD_ROWS = 256
_LOCK_FILE = ".lock"

logger = logging.getLogger(__name__)


class StoreWriter:
    """The one writer of a store, new or made earlier with the same manifest. Thread-safe."""

    def __init__(self, path: str | Path, manifest: Manifest) -> None:
        self.path, self.manifest = Path(path).expanduser().absolute(), manifest
        self._full_shard = max(2, min(_SHARD_ROWS, _SHARD_BYTES // manifest.row_bytes))
        self._mutex = Lock()
        self._lock = FileLock(self.path / _LOCK_FILE, blocking=False, thread_local=False)
        self._check_folder()
        with self._explaining_faults():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError(
                    f"Another run is writing to the store {self.path}. Wait for it, or use another folder."
                ) from None
            try:
                self._open()
            except BaseException:
                self._lock.release()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(merge=error_type is None)

    def holds(self, key: SampleKey) -> bool:
        """Whether the store has this sample, undamaged."""
        return key in self._newest and not self._newest[key][0].damage

    def rows_of(self, key: SampleKey) -> list[StoredRow]:
        """The stored rows of a sample. There are none unless it `holds` it."""
        with self._mutex, self._explaining_faults():
            if not self.holds(key):
                return []
            shard, entry = self._newest[key]
            return [json.loads(line) for line in shard.sample_lines(entry)]

    def check_room(self, rows: int) -> str:
        """Refuse if the disk cannot hold `rows` more; otherwise say what they will take."""
        manifest, free = self.manifest, shutil.disk_usage(self.path).free
        size = rows * manifest.row_bytes
        expected = (
            f"{rows:,} rows x {len(manifest.layers)} layers x {len(manifest.positions)} positions "
            f"x width {manifest.width:,} = {_size(size)}"
        )
        # A merge holds its rows twice for a moment.
        if size + min(size, 2 * _SHARD_BYTES) > free:
            raise InputError(
                f"The disk of {self.path} is too small: {expected}, with {_size(free)} free. "
                "Choose fewer layers, positions or problems, or a store on another disk."
            )
        return f"Store {self.path}: expecting {expected} ({_size(free)} free)"

    def add(self, rows: Sequence[StoredRow], vectors: ArrayLike) -> None:
        """Store whole samples, in place of any earlier rows with the same `id` and `epoch`.

        `vectors` is [rows, layers, positions, width]. The rows are on the disk when this returns.
        """
        if not len(rows):
            return
        manifest, array = self.manifest, np.asarray(vectors, np.float32)
        shape = (len(rows), len(manifest.layers), len(manifest.positions), manifest.width)
        if array.shape != shape:
            raise InputError(f"The vectors have shape {array.shape}, and this store needs {shape}.")
        if not np.isfinite(array).all():
            row = rows[np.argwhere(~np.isfinite(array))[0, 0]]
            raise InputError(
                f"The activations for {row['id']} are not finite: {manifest.model} overflowed in "
                f"{manifest.dtype}. Run it in bfloat16 or float32, into a new store."
            )
        samples: dict[SampleKey, list[int]] = {}
        for number, row in enumerate(rows):
            samples.setdefault(sample_key(row), []).append(number)
        lines = {key: as_lines([rows[number] for number in numbers]) for key, numbers in samples.items()}
        order = [number for numbers in samples.values() for number in numbers]
        packed = pack(array[order].transpose(1, 2, 0, 3))
        with self._mutex, self._explaining_faults():
            if not self._lock.is_locked:
                raise ValueError(f"The writer of {self.path} is closed.")
            self._commit(lines, packed)
            self._merge(at_least=self._full_shard)

    def close(self, *, merge: bool = True) -> None:
        with self._mutex, self._explaining_faults():
            try:
                if merge and self._lock.is_locked:
                    self._merge(at_least=0)
            finally:
                self._lock.release()

    def _check_folder(self) -> None:
        if (self.path / MANIFEST_FILE).exists():
            stored = Manifest.read(self.path)
            check_same_task_version(self.path, stored.run, self.manifest.run)
            if differences := stored.differences(self.manifest):
                raise InputError(
                    f"The store {self.path} was made with other settings: {'; '.join(differences)}. "
                    "Use the same settings, or another folder."
                )
        elif self.path.is_file() or any(
            not file.name.startswith((".", MANIFEST_FILE, "lost+found")) for file in self.path.glob("*")
        ):
            raise InputError(
                f"{self.path} exists and is not an activation store. Give a new or empty folder."
            )

    def _open(self) -> None:
        # Again under the lock: another run may have made the store since.
        self._check_folder()
        if not (self.path / MANIFEST_FILE).exists():
            write_atomically(self.path / MANIFEST_FILE, self.manifest.to_json().encode())
        for folder in ("index", "shards"):
            (self.path / folder).mkdir(exist_ok=True)
        delete_unfinished(self.path)
        shards = list_shards(self.path, verify=self.manifest)
        self._last_number = max((shard.number for shard in shards), default=0)
        self._newest = newest_entries(shards)
        self._live_rows: Counter[Shard] = Counter()
        for shard, entry in self._newest.values():
            self._live_rows[shard] += entry.stop - entry.start
        for shard in shards:
            if shard.damage and (shard in self._live_rows or not shard.entries):
                logger.warning("%s. Its rows are missing until they are captured again.", shard.damage)
            if shard not in self._live_rows:
                shard.delete()

    def _commit(self, samples: Mapping[SampleKey, list[bytes]], packed: Packed) -> None:
        entries: list[Entry] = []
        all_lines: list[bytes] = []
        for key, lines in samples.items():
            entries.append(Entry(*key, lines_digest(lines), len(all_lines), len(all_lines) + len(lines)))
            all_lines += lines
        self._last_number += 1
        shard = write_shard(self.path, self._last_number, entries, all_lines, packed)
        self._live_rows[shard] = len(all_lines)
        for entry in entries:
            earlier = self._newest.get(entry.key)
            self._newest[entry.key] = shard, entry
            if earlier:
                old_shard, old = earlier
                self._live_rows[old_shard] -= old.stop - old.start
                if not self._live_rows[old_shard]:
                    del self._live_rows[old_shard]
                    old_shard.delete()

    def _merge(self, at_least: int) -> None:
        """Join shards that are under half full, once they hold `at_least` rows between them."""
        small: list[Shard] = []
        total = 0
        for shard, rows in self._live_rows.items():
            if 2 * rows <= self._full_shard and not shard.damage and total < self._full_shard:
                small.append(shard)
                total += rows
        if len(small) < 2 or total < at_least:
            return
        shape = (len(self.manifest.layers), len(self.manifest.positions), total)
        merged = Packed(np.empty((*shape, self.manifest.width), np.float16), np.empty(shape, np.float32))
        samples: dict[SampleKey, list[bytes]] = {}
        filled = 0
        for shard in small:
            lines = shard.row_lines()
            kept: list[int] = []
            for entry in shard.entries:
                if self._newest[entry.key][0] is shard:
                    samples[entry.key] = lines[entry.start : entry.stop]
                    kept += range(entry.start, entry.stop)
            start, filled = filled, filled + len(kept)
            for place, stored in shard.slices(self.manifest):
                merged.vectors[place][start:filled] = stored.vectors[kept]
                merged.scales[place][start:filled] = stored.scales[kept]
        self._commit(samples, merged)

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except DamageError as error:
            raise InputError(f"{error}. {self.manifest.how_to_mend(self.path)}.") from error
        except OSError as error:
            raise InputError(
                f"Could not write to the store {self.path}: {error.strerror or error}. What it holds is "
                "intact. Mend that, then resume with `inspect eval-retry LOG --log-dir FOLDER_OF_LOG` "
                "or `anchor-evals capture`."
            ) from error


def _size(size: int) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:,.1f} {unit}"
