"""Telling a request that a service will never take from a fault that hits every call."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from logging import getLogger
from typing import Any

import anyio
from inspect_ai.util import sample_limits, store

logger = getLogger(__name__)

# These blame the request. A bad key, a wrong model name and an outage have other codes.
_REJECTIONS = (400, 413, 422)
_MOST_PROBLEMS_REJECTED = 5
_STORE_KEY = "anchor_evals:rejections"


class RejectedRequestError(RuntimeError):
    """The service refused one request, as it would again."""


@dataclass
class Service:
    """How the model under test has been answering one task."""

    samples: int
    """How many the task has."""
    _in_flight: int = 0
    _samples_rejected: int = 0
    """Wholly, since the last reply to any request."""
    _warned: bool = False

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Around each call. A provider's rejection becomes a `RejectedRequestError`."""
        self._in_flight += 1
        try:
            yield
        except Exception as error:
            status = getattr(error, "status_code", None) or getattr(error, "code", None)
            if status not in _REJECTIONS:
                raise
            said = " ".join(str(getattr(error, "provider_message", None) or error).split())
            raise RejectedRequestError(f"HTTP {status}: {said[:300]}") from error
        else:
            self._samples_rejected = 0
        finally:
            self._in_flight -= 1

    async def tolerate(self, rejection: RejectedRequestError, *, whole_sample: bool) -> None:
        """Stop the run if nothing else is answered either: a bad setting gets a 400 too."""
        if whole_sample:
            self._samples_rejected += 1
            # A rejection comes at once and a reply takes time, so wait to see whether any comes.
            while self._samples_rejected and self._in_flight:
                await anyio.sleep(0.05)
            if self._samples_rejected >= min(self.samples, _MOST_PROBLEMS_REJECTED):
                raise RuntimeError(
                    f"The service is rejecting every request, so the run stops. It says: {rejection}"
                ) from rejection
        if not self._warned:
            self._warned = True
            logger.warning(f"A request was rejected. Such replies are UNSCORED, as `rejected`. {rejection}")


def record_rejection(branch: str, rejection: RejectedRequestError) -> None:
    """Keep what the service said in the running sample's store."""
    store().set(_STORE_KEY, {**store().get(_STORE_KEY, {}), branch: str(rejection)})


def rejections_entry(rejections: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The key and value under which a sample's store keeps what the service said, by branch."""
    return _STORE_KEY, dict(rejections)


def recorded_rejections(sample_store: Mapping[str, Any]) -> dict[str, str]:
    """By branch, from a logged sample's `store`."""
    return dict(sample_store.get(_STORE_KEY, {}))


def spent_clock() -> str | None:
    """The sample's limit on time that has run out. Such a limit cancels calls, and raises nothing in them."""
    limits = sample_limits()
    for name, limit in (("time_limit", limits.time), ("working_limit", limits.working)):
        if limit.remaining is not None and limit.remaining <= 0:
            return name
    return None
