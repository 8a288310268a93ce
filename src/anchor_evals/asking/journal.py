"""Replies on disk from the moment they arrive, so that a task's next attempt need not pay for them.

Inspect logs a sample only when it ends. Its cache cannot stand in: it leaves out refusals and the reply
that crosses a limit, keeps broken-off ones, and cannot forget one task's replies when that task is done.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from logging import getLogger
from pathlib import Path

from inspect_ai.model import ModelOutput, cache_path
from pydantic import BaseModel, ValidationError

from anchor_evals.asking.requests import digest
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.store.lines import SampleKey

logger = getLogger(__name__)

_SECONDS_KEPT = 30 * 24 * 60 * 60


class PaidReply(BaseModel):
    """A reply, with the key, the role and the flag of its receipt."""

    key: str
    output: ModelOutput
    role: str = "model"
    asked_again: bool = False


@dataclass(frozen=True)
class Journal:
    """A folder beside Inspect's cache, with a file for each sample."""

    owner: str
    """A task's id, which its retries keep and no other run has; or a name for what an eval set shares."""

    def add(self, sample: SampleKey, reply: PaidReply) -> None:
        """A disk that fails must not cost the reply itself."""
        try:
            file = self._file(sample)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with file.open("a", encoding="utf-8") as opened:
                # The line break comes first, to end any line that a kill left half written.
                opened.write("\n" + reply.model_dump_json(exclude_none=True, fallback=str))
        except OSError as error:
            warn_once_per_run(
                logger,
                f"Replies cannot be saved as they arrive ({error.strerror}), so after a kill the unfinished "
                "problems would be paid for again. Set INSPECT_CACHE_DIR to a folder that can be written.",
            )

    def replies(self, sample: SampleKey) -> Iterator[PaidReply]:
        """Oldest first. A line that cannot be read is a reply to ask for again."""
        with suppress(OSError):
            for line in self._file(sample).read_bytes().split(b"\n"):
                with suppress(ValidationError):
                    yield PaidReply.model_validate_json(line)

    def exists(self) -> bool:
        """Whether any attempt has written to it."""
        with suppress(OSError):
            return (_root() / digest(self.owner)).is_dir()
        return False

    @property
    def forwarding(self) -> Path:
        """A file that outlives it, and names the log of the retry that finished its task."""
        return _root().with_name("anchor-evals-retries") / digest(self.owner)

    def forward_to(self, log: str) -> None:
        """`inspect eval-retry` writes to ./logs, where a top-up from the first log would not look."""
        with suppress(OSError):
            self.forwarding.parent.mkdir(parents=True, exist_ok=True)
            self.forwarding.write_text(log if "://" in log else str(Path(log).resolve()), encoding="utf-8")

    def forwarded_to(self) -> str | None:
        """The log that `forward_to` named."""
        with suppress(OSError):
            return self.forwarding.read_text(encoding="utf-8")
        return None

    def remove(self) -> None:
        """Once the log holds all of it. Journals of runs that nobody resumed for a month go too."""
        with suppress(OSError):
            for folder in _root().iterdir():
                if folder.name == digest(self.owner) or folder.stat().st_mtime < time.time() - _SECONDS_KEPT:
                    shutil.rmtree(folder)

    def _file(self, sample: SampleKey) -> Path:
        return _root() / digest(self.owner) / f"{digest(sample)}.jsonl"


def _root() -> Path:
    return cache_path().with_name("anchor-evals-replies")
