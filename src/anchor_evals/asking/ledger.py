"""One sample's calls: which were already paid for, and a receipt for each."""

import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput
from inspect_ai.util import LimitExceededError, store

from anchor_evals.asking.endings import Ending, ending_of
from anchor_evals.asking.journal import Journal, PaidReply
from anchor_evals.asking.receipts import Receipt, record_receipt
from anchor_evals.asking.requests import digest, is_higher, messages_digest
from anchor_evals.asking.wire import CallFacts, Exchange, exchanging
from anchor_evals.store.lines import SampleKey


@dataclass(frozen=True)
class Purpose:
    """What the calls now being made are for."""

    role: str = "model"
    label: str = ""
    """Tells equal requests in one sample apart, such as a question and its rerun."""
    branch: str | None = None
    """The row that they count towards."""
    shared: bool = False
    """Tasks that share work make them once between them."""


_purpose = ContextVar("purpose", default=Purpose())  # noqa: B039 (it is frozen)


@contextmanager
def calls_for(**changes: Any) -> Iterator[None]:
    """Change fields of the `Purpose` for as long as the block runs."""
    token = _purpose.set(replace(_purpose.get(), **changes))
    try:
        yield
    finally:
        _purpose.reset(token)


class Ledger:
    """Of one attempt at a sample, from its solver to its last scorer."""

    def __init__(
        self, sample: SampleKey, journal: Journal, shared: Journal | None, earlier: Iterable[PaidReply]
    ) -> None:
        self._sample, self._journal, self._shared = sample, journal, shared
        self._times_asked: Counter[str] = Counter()
        self._paid: dict[str, list[PaidReply]] = {}
        for reply in [*earlier, *(shared.replies(sample) if shared else ()), *journal.replies(sample)]:
            self._paid.setdefault(reply.key, []).append(reply)

    def open(self) -> None:
        """Make it the running sample's. A context variable would not reach the scorers; the store does."""
        _ledgers[id(store())] = self
        weakref.finalize(store(), _ledgers.pop, id(store()), None)

    async def generate(
        self, model: Model, messages: Sequence[ChatMessage], config: GenerateConfig
    ) -> ModelOutput:
        """As `model.generate`, but the service is not asked for a reply that is already paid for."""
        purpose = _purpose.get()
        asked = digest(purpose.role, purpose.label, messages_digest(messages))
        self._times_asked[asked] += 1
        place = digest(asked, self._times_asked[asked])
        exchange = Exchange(partial(self._find, place))
        try:
            with exchanging(exchange):
                output = await model.generate(list(messages), config=config)
            exchange.output = exchange.output or output  # From Inspect's cache.
        except LimitExceededError:
            # The reply that crossed a limit is paid for. Inspect raises the limit again after the solver.
            if exchange.output is None:
                raise
        finally:
            if exchange.output is not None:
                self._keep(place, purpose, exchange.output, paid=exchange.paid)
        return exchange.output

    def _find(self, place: str, settings: str, max_tokens: int | None) -> ModelOutput | None:
        outputs = (reply.output for reply in reversed(self._paid.get(digest(place, settings), [])))
        return next((output for output in outputs if _serves(output, max_tokens)), None)

    def _keep(self, place: str, purpose: Purpose, output: ModelOutput, *, paid: bool) -> None:
        facts = CallFacts.of(output)
        key = digest(place, facts.settings)
        earlier = self._paid.get(key, [])
        if paid:
            asked_again = any(_ending(it.output) != "broken_off" for it in earlier)
        else:
            asked_again = any(it.asked_again for it in earlier if it.output is output)
        output.usage = facts.earlier_usage or output.usage
        receipt = Receipt(
            key=key,
            role=purpose.role,
            branch=purpose.branch,
            message_id=output.message.id if output.choices else None,
            usage=output.usage,
            reused=not paid,
            asked_again=asked_again,
        )
        record_receipt(receipt)
        if paid and output.choices:
            for journal in filter(None, [self._journal, self._shared if purpose.shared else None]):
                journal.add(self._sample, PaidReply(key=key, output=output, asked_again=asked_again))


def _ending(output: ModelOutput) -> Ending:
    return ending_of(output, CallFacts.of(output))


def _serves(earlier: ModelOutput, max_tokens: int | None) -> bool:
    """Whether the same request with this token limit could have had this reply."""
    earlier_limit = CallFacts.of(earlier).max_tokens
    if max_tokens == earlier_limit:
        return _ending(earlier) != "broken_off"
    if earlier_limit is None and max_tokens and earlier.usage:
        # That run left the limit to the service.
        return _ending(earlier) == "finished" and earlier.usage.output_tokens <= max_tokens
    return _ending(earlier) == "finished" and is_higher(max_tokens, earlier_limit)


_ledgers: dict[int, Ledger] = {}


def current_ledger() -> Ledger | None:
    """None outside a sample that our runner solved, as under `inspect score`."""
    return _ledgers.get(id(store()))
