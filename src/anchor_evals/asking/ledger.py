"""One sample's calls: which were already paid for, and a receipt for each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput
from inspect_ai.util import LimitExceededError

from anchor_evals.asking.faults import Service, stop_if_account_fault
from anchor_evals.asking.journal import Journal, PaidReply
from anchor_evals.asking.outputs import Ending, ending_of
from anchor_evals.asking.receipts import Receipt, record_receipt
from anchor_evals.asking.requests import address_of, digest, is_higher, messages_digest, server_name
from anchor_evals.asking.wire import CallFacts, Exchange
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


@dataclass
class EarlierReplies:
    """What the logs named by `replies=` hold for one sample, oldest first."""

    usable: list[PaidReply] = field(default_factory=list)
    failed: list[PaidReply] = field(default_factory=list)
    """A grader's or an editor's that were of no use. They are asked for again."""


class Ledger:
    """Of one attempt at a sample, from its solver to its last scorer."""

    def __init__(
        self,
        sample: SampleKey,
        journal: Journal,
        shared: Journal | None,
        earlier: EarlierReplies,
        service: Service,
    ) -> None:
        self._sample, self._journal, self._shared, self._service = sample, journal, shared, service
        self._times_asked: Counter[str] = Counter()
        self._failed = earlier.failed
        self._of_earlier_runs = _by_key(earlier.usable)
        self._of_this_run = _by_key([*(shared.replies(sample) if shared else ()), *journal.replies(sample)])

    async def generate(
        self, model: Model, messages: Sequence[ChatMessage], config: GenerateConfig
    ) -> ModelOutput:
        """As `model.generate`, but the service is not asked for a reply that is already paid for."""
        purpose = _purpose.get()
        asked = digest(purpose.role, purpose.label, messages_digest(messages))
        self._times_asked[asked] += 1
        place = digest(asked, self._times_asked[asked])
        places, uncached = [place], config.merge(GenerateConfig(cache=False))
        if any(reply.key == digest(place, CallFacts.of(reply.output).settings) for reply in self._failed):
            # That run may have had a good reply at its next try. Inspect's cache would give the bad one.
            places, config = [place, digest(asked, self._times_asked[asked] + 1)], uncached
        exchange = Exchange(model, partial(self._find, places, server_name(address_of(model))))
        try:
            output = await exchange.generate(messages, config)
            exchange.output = exchange.output or output  # From Inspect's cache.
        except LimitExceededError:
            # The reply that crossed a limit is paid for. Inspect raises the limit again after the solver.
            if exchange.output is None:
                raise
        except Exception as error:
            stop_if_account_fault(error, model, messages)
            raise
        finally:
            if exchange.output is not None:
                self._keep(place, purpose, exchange.output, paid=exchange.sent_at is not None)
        if purpose.role == "model":
            tokens = exchange.output.usage.total_tokens if exchange.output.usage else 0
            self._service.note_reply(exchange.sent_at, tokens, partial(_send, model, messages, uncached))
        return exchange.output

    def _find(
        self, places: list[str], server: str | None, settings: str, max_tokens: int | None
    ) -> ModelOutput | None:
        for key in (digest(place, settings) for place in places):
            # A retry is the same run, wherever its server has moved to.
            for reply in reversed(self._of_this_run[key]):
                if serves(reply.output, max_tokens):
                    return reply.output
            for reply in reversed(self._of_earlier_runs[key]):
                if serves(reply.output, max_tokens) and CallFacts.of(reply.output).server in (None, server):
                    return reply.output
        return None

    def _keep(self, place: str, purpose: Purpose, output: ModelOutput, *, paid: bool) -> None:
        facts = CallFacts.of(output)
        key = digest(place, facts.settings)
        earlier = self._of_earlier_runs[key] + self._of_this_run[key]
        if paid:
            asked_again = any(_ending(reply.output) != "broken_off" for reply in earlier)
        else:
            asked_again = any(reply.asked_again for reply in earlier if reply.output is output)
        output.usage = facts.earlier_usage or output.usage
        receipt = Receipt(
            key=key,
            role=purpose.role,
            branch=purpose.branch,
            message_id=output.message.id if output.choices else None,
            usage=output.usage,
            server=facts.server,
            reused=not paid,
            asked_again=asked_again,
        )
        record_receipt(receipt)
        if paid and output.choices:
            reply = PaidReply(key=key, output=output, role=purpose.role, asked_again=asked_again)
            for journal in filter(None, [self._journal, self._shared if purpose.shared else None]):
                journal.add(self._sample, reply)


current_ledger: ContextVar[Ledger | None] = ContextVar("current_ledger", default=None)
"""None outside a sample that our runner solved, as under `inspect score`."""


async def _send(model: Model, messages: Sequence[ChatMessage], config: GenerateConfig) -> ModelOutput:
    return await Exchange(model).generate(messages, config)


def _by_key(replies: Iterable[PaidReply]) -> defaultdict[str, list[PaidReply]]:
    by_key = defaultdict(list)
    for reply in replies:
        by_key[reply.key].append(reply)
    return by_key


def _ending(output: ModelOutput) -> Ending:
    return ending_of(output, CallFacts.of(output))


def serves(earlier: ModelOutput, max_tokens: int | None) -> bool:
    """Whether a reply may stand for that to the same request with this token limit."""
    if _ending(earlier) == "broken_off":
        return False
    # To draw only the long replies again would favour short ones.
    was_sampled = CallFacts.of(earlier).temperature not in (0, None)
    return was_sampled or could_have_come(earlier, max_tokens)


def could_have_come(earlier: ModelOutput, max_tokens: int | None) -> bool:
    """Whether the same request with this token limit could have had this very reply."""
    earlier_limit = CallFacts.of(earlier).max_tokens
    if max_tokens == earlier_limit:
        return True
    if _ending(earlier) != "finished":
        return False
    fits = bool(max_tokens and earlier.usage and earlier.usage.output_tokens <= max_tokens)
    return fits or is_higher(max_tokens, earlier_limit)
