"""Reading an activation store."""

import json
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anchor_evals.core.errors import InputError
from anchor_evals.store.checksums import DamageError
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.shards import Entry, Shard, list_shards, newest_entries
from anchor_evals.store.upgrades import upgraded_row

if TYPE_CHECKING:
    import pandas as pd


class ActivationStore:
    """The rows that a store held when it was opened, ordered by id and epoch, and their vectors.

    Args:
        path: The store's folder.
        skip_damaged: Check every byte now, and leave out damaged shards. Otherwise reading one is an error.
    """

    def __init__(self, path: str | Path, *, skip_damaged: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        self.manifest = Manifest.read(self.path)
        shards = list_shards(self.path, verify=self.manifest if skip_damaged else None)
        for shard in shards:
            if shard.damage and not shard.entries and not skip_damaged:
                raise self._damaged(shard.damage)
        newest = newest_entries(shards)
        found = [newest[key] for key in sorted(newest)]
        self._locate([(shard, entry) for shard, entry in found if not (skip_damaged and shard.damage)])

    @property
    def layers(self) -> list[int]:
        """Layer `i` is block `i`, from 0."""
        return list(self.manifest.layers)

    @property
    def positions(self) -> list[str]:
        return list(self.manifest.positions)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return (
            f"<ActivationStore {self.path}: {len(self)} rows of {self.manifest.model}, "
            f"{len(self.layers)} layers, {len(self.positions)} positions>"
        )

    @cached_property
    def rows(self) -> "pd.DataFrame":
        """One row for each captured reply, numbered as `read` numbers them."""
        import pandas as pd

        try:
            records = self._records()
        except FileNotFoundError:
            self._follow_merge()
            records = self._records()
        return pd.DataFrame(records) if records else pd.DataFrame(columns=["id", "epoch", "condition"])

    def read(self, *, layer: int, position: str, rows: ArrayLike | None = None) -> NDArray[np.float32]:
        """One vector a row, as float32. `rows` picks some, by number or by a mask over all rows."""
        for name, value, held in (("layer", layer, self.layers), ("position", position, self.positions)):
            if value not in held:
                raise InputError(f"{self.path} has no {name} {value!r}. It has: {', '.join(map(str, held))}.")
        place = self.layers.index(layer), self.positions.index(position)
        wanted = self._row_numbers(rows)
        try:
            return self._gather(place, wanted)
        except FileNotFoundError:
            self._follow_merge()
            return self._gather(place, wanted)

    def _row_numbers(self, rows: ArrayLike | None) -> NDArray[np.intp]:
        every = np.arange(len(self))
        if rows is None:
            return every
        chosen = np.atleast_1d(rows)
        try:
            return every[chosen] if chosen.size else every[:0]
        except IndexError as error:
            raise InputError(f"rows must be row numbers or a mask over {len(self)} rows: {error}") from error

    def _gather(self, place: tuple[int, int], wanted: NDArray[np.intp]) -> NDArray[np.float32]:
        vectors = np.empty((len(wanted), self.manifest.width), np.float32)
        homes = self._shard_of[wanted]
        for home in np.unique(homes):
            shard, here = self._shards[home], np.flatnonzero(homes == home)
            if shard.damage:
                raise self._damaged(shard.damage)
            try:
                vectors[here] = shard.read(*place)[self._place_in_shard[wanted[here]]]
            except DamageError as error:
                raise self._damaged(str(error)) from error
        return vectors

    def _records(self) -> list[dict[str, Any]]:
        records: dict[int, dict[str, Any]] = {}
        for home, shard in enumerate(self._shards):
            try:
                lines = shard.row_lines()
            except DamageError as error:
                raise self._damaged(str(error)) from error
            for row in np.flatnonzero(self._shard_of == home).tolist():
                records[row] = upgraded_row(json.loads(lines[self._place_in_shard[row]]))
        return [records[row] for row in range(len(self))]

    def _locate(self, samples: list[tuple[Shard, Entry]]) -> None:
        homes: dict[Shard, int] = defaultdict(lambda: len(homes))
        places = [(homes[shard], row) for shard, entry in samples for row in range(entry.start, entry.stop)]
        self._entries = [entry for _, entry in samples]
        self._shards, self._length = list(homes), len(places)
        self._shard_of, self._place_in_shard = np.array(places, np.intp).reshape(-1, 2).T

    def _follow_merge(self) -> None:
        """A run that is still writing has merged small shards: find the same rows in their new place."""
        newest = newest_entries(list_shards(self.path))
        if any(old.key not in newest or newest[old.key][1].digest != old.digest for old in self._entries):
            raise InputError(
                f"Rows of {self.path} were replaced or removed after it was opened. Open it again."
            )
        self._locate([newest[old.key] for old in self._entries])

    def _damaged(self, damage: str) -> InputError:
        return InputError(
            f"{damage}. {self.manifest.how_to_mend(self.path)}; "
            "ActivationStore(path, skip_damaged=True) opens the store without them."
        )
