"""Telling a request that a service will never take from a fault that hits every call."""

import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging import getLogger
from typing import Any

import anyio
from inspect_ai.model import ChatMessage, Model
from inspect_ai.util import sample_limits, store

logger = getLogger(__name__)

# These blame the request, though some services give them for a fault of the account too.
_REJECTIONS = (400, 413, 422)
_ACCOUNT_STATUSES = (401, 402)
_MOST_PROBLEMS_REJECTED = _MOST_REJECTIONS_UNTESTED = 5
# Known words stop a run at its first such error. `Service` finds out a fault in any other words.
_NO_CREDIT = re.compile(
    r"credit balance|(insufficient|not enough|out of|no)[ _]?(user[ _])?(credits?\b|balance|funds|quota)"
    r"|billing.(hard.limit|not.active)|(usage|spend(ing)?|credit) limit|budget.(has been.)?exceeded"
    r"|payment required|arrearage|余额不足|欠费",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(
    r"(invalid|incorrect|expired)[ _](x-)?api.?key|api.key.(is.)?(not.valid|invalid|expired)"
    r"|(account|organization|project).(is|has been).(disabled|suspended|deactivated)|enable billing",
    re.IGNORECASE,
)
_STORE_KEY = "anchor_evals:rejections"


class RejectedRequestError(RuntimeError):
    """The service refused one request, as it would again."""


class AccountError(RuntimeError):
    """The service refuses the account, whatever the request. The run stops, and a retry finishes it."""

    def __init__(self, who: object, said: object) -> None:
        super().__init__(
            f"{who} is refusing this account's requests, so the run stops. It says: {said}\n"
            "No reply is lost. Mend the account, then run: inspect eval-retry LOG --log-dir FOLDER_OF_LOG"
        )


def stop_if_out_of_credit(error: Exception, model: Model, messages: Sequence[ChatMessage]) -> None:
    """At the provider, since Inspect would retry for ever where spent credit comes as HTTP 429."""
    if _status(error) == 429 and _says(error, _NO_CREDIT, messages):
        raise AccountError(model, _words(error)) from error


def stop_if_account_fault(error: Exception, model: Model, messages: Sequence[ChatMessage]) -> None:
    """Once Inspect has given a call up, and so has tried any fresh credentials."""
    if isinstance(error, AccountError):
        return
    if _status(error) in _ACCOUNT_STATUSES or any(
        _says(error, words, messages) for words in (_NO_CREDIT, _NO_ACCESS)
    ):
        raise AccountError(model, _words(error)) from error


def _status(error: Exception) -> object:
    return getattr(error, "status_code", None) or getattr(error, "code", None)


def _message(error: Exception) -> str:
    return " ".join(str(getattr(error, "provider_message", None) or error).split())


def _words(error: Exception) -> str:
    status = _status(error)
    return (f"HTTP {status}: " if status else "") + _message(error)[:300]


def _says(error: Exception, words: re.Pattern[str], messages: Sequence[ChatMessage]) -> bool:
    """An error may quote the request, and a problem may well be about a credit balance."""
    asked = " ".join(message.text for message in messages).lower()
    return any(found[0].lower() not in asked for found in words.finditer(_message(error)))


@dataclass
class Service:
    """How the model under test has been answering one task."""

    samples: int
    """This is how many the whole task has."""
    samples_started: int = 0
    _in_flight: int = 0
    _samples_rejected: int = 0
    """Wholly, since the last reply to any request."""
    _untested: list[float] = field(default_factory=list)
    """When each rejection came, of those since which no request has been both sent and answered."""
    _cheapest: tuple[int, Callable[[], Awaitable[object]]] | None = None
    """Of the requests that were answered: its tokens, and a way to send it again."""
    _testing: anyio.Lock = field(default_factory=anyio.Lock)
    _warned: bool = False

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Around each call. A provider's rejection becomes a `RejectedRequestError`."""
        self._in_flight += 1
        try:
            yield
        except Exception as error:
            if _status(error) not in _REJECTIONS:
                raise
            self._untested.append(time.monotonic())
            raise RejectedRequestError(_words(error)) from error
        else:
            self._samples_rejected = 0
        finally:
            self._in_flight -= 1

    def note_reply(self, sent_at: float | None, tokens: int, resend: Callable[[], Awaitable[object]]) -> None:
        """A request was answered. `sent_at` is None where the reply was paid for earlier."""
        if sent_at is not None:
            self._untested = [moment for moment in self._untested if moment > sent_at]
        if self._cheapest is None or tokens < self._cheapest[0]:
            self._cheapest = (tokens, resend)

    async def tolerate(self, rejection: RejectedRequestError, *, whole_sample: bool) -> None:
        """Stop the run if nothing else is answered either: a bad setting or spent credit gets a 400 too.

        A sample that ends with a rejection is done, and no retry asks it again. So it first waits to see.
        """
        now = time.monotonic()
        self._samples_rejected += whole_sample
        while self._in_flight and self._untested and self._untested[0] <= now:
            await anyio.sleep(0.05)
        if self._cheapest:
            await self._test(self._cheapest[1])
        elif self._samples_rejected >= min(self.samples, _MOST_PROBLEMS_REJECTED):
            raise RuntimeError(
                f"The service is rejecting every request, so the run stops. It says: {rejection}"
            ) from rejection
        if not self._warned:
            self._warned = True
            logger.warning(f"A request was rejected. Such replies are UNSCORED, as `rejected`. {rejection}")

    async def _test(self, resend: Callable[[], Awaitable[object]]) -> None:
        """One call tells whether the requests were to blame. A few at a run's very end are not worth it."""
        async with self._testing:
            is_ending = self.samples_started >= self.samples
            if len(self._untested) < (_MOST_REJECTIONS_UNTESTED if is_ending else 1):
                return
            try:
                with self.calling():
                    await resend()
            except RejectedRequestError as rejection:
                raise AccountError(
                    "The service, which answered the same request earlier,", rejection
                ) from None
            self._untested.clear()


def record_rejection(branch: str, rejection: RejectedRequestError) -> None:
    """Keep what the service said in the running sample's store."""
    store().set(_STORE_KEY, {**store().get(_STORE_KEY, {}), branch: str(rejection)})


def rejections_entry(rejections: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The key and value under which a sample's store keeps what the service said, by branch."""
    return _STORE_KEY, dict(rejections)


def recorded_rejections(sample_store: Mapping[str, Any]) -> dict[str, str]:
    """Give what the service said of each rejected branch, from a logged sample's `store`."""
    return dict(sample_store.get(_STORE_KEY, {}))


def spent_clock() -> str | None:
    """The sample's limit on time that has run out. Such a limit cancels calls, and raises nothing in them."""
    limits = sample_limits()
    for name, limit in (("time_limit", limits.time), ("working_limit", limits.working)):
        if limit.remaining is not None and limit.remaining <= 0:
            return name
    return None
