"""What a store says of itself. Rows are comparable only where all of this is the same.

`manifest.json` holds the fields of `Manifest` and, from format 2, their CRC-32 as `checksum`.
"""

import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from anchor_evals.core.errors import InputError
from anchor_evals.core.formats import RELEASE, check_format
from anchor_evals.store.checksums import with_checksum, without_checksum
from anchor_evals.store.upgrades import upgraded_settings

STORE_FORMAT = 2
MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = STORE_FORMAT
    package_version: str = RELEASE
    model: str
    revision: str | None = None
    """A commit on the hub, or a digest of a folder's weights."""
    dtype: str
    """What the model computed in. Vectors are stored in 16 bits whatever this is."""
    site: str = "block"
    width: int
    layers: list[int]
    positions: list[str]
    experiment: str = "hints"
    """Capture always names it. The default is for a manifest written by hand, as the tests' are."""
    run: dict[str, Any] = field(default_factory=dict)
    """What decided the text and its labels: hashes of the dataset and prompts, seed, language, conditions,
    sampling, `model_settings`, `earlier_solvers` and the task's other settings. `text_model` wrote the
    replies, where they did not come from `model` through `anchor/`."""

    @property
    def row_bytes(self) -> int:
        """The size of one row's vectors and their scales."""
        return len(self.layers) * len(self.positions) * (2 * self.width + 4)

    def to_json(self) -> str:
        fields = asdict(self)
        return json.dumps(fields if self.format == 1 else with_checksum(fields), indent=2) + "\n"

    @classmethod
    def read(cls, store: Path) -> Self:
        file = store / MANIFEST_FILE
        if not file.is_file():
            raise InputError(
                f"{store} is not an activation store: it has no {MANIFEST_FILE}. "
                "Make one with the `activations` task or `anchor-evals capture`."
            )
        try:
            fields = json.loads(file.read_bytes())
            if "checksum" in fields or fields["format"] == STORE_FORMAT:
                fields = without_checksum(fields)
            check_format(store, "store", fields["format"], STORE_FORMAT)
            return cls(**fields)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{file} is damaged or is not a store's manifest ({error}). "
                "Restore it from a copy, or capture the log into a new folder."
            ) from error

    def differences(self, wanted: Self) -> list[str]:
        """Each setting in which `wanted` is not what this store was made with."""
        theirs = wanted._settings()
        ours = upgraded_settings(self._settings(), theirs)
        return [
            f"{name} is {ours.get(name)!r} in the store and {theirs.get(name)!r} here"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        ]

    def how_to_mend(self, store: Path) -> str:
        """A command with the store's own settings, since capture refuses any others.

        `inspect eval-retry` is not advised: where no sample is left to do, it never opens the store.
        """
        words = ["anchor-evals", "capture", "LOG", "--store", str(store), "--model", self.model]
        words += ["--revision", self.revision] if self.revision else []
        words += ["--dtype", self.dtype, "--site", self.site]
        words += ["--layers", ",".join(map(str, self.layers)), "--positions", ",".join(self.positions)]
        if self.run.get("text_model", "").startswith("anchor/"):
            words.append("--other-model")
        return f"`{shlex.join(words)}` restores its rows from the run's log"

    def _settings(self) -> dict[str, Any]:
        # Through JSON, so that a tuple equals the list that it is stored as.
        fields = json.loads(json.dumps(asdict(self)))
        del fields["format"], fields["package_version"]
        return {**fields.pop("run"), **fields}
