"""The fast path's batching: which rows run in the next pass, within a budget of tokens."""

import logging
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import starmap

import torch

from anchor_evals.engine.attention import KeyValues, Span
from anchor_evals.engine.budget import Budget, is_out_of_memory
from anchor_evals.engine.drafts import guess_next
from anchor_evals.engine.jobs import GenerateJob, Job
from anchor_evals.engine.packed import Batch, PackedModel, PackedRow
from anchor_evals.engine.prefixes import PrefixTree

logger = logging.getLogger(__name__)

# Most replies end long before their limit, so room is kept only for a usual one, or for a little more
# of a longer one. If that falls short, the newest row is paused and later computed again.
_USUAL_REPLY = 256
_A_LITTLE_MORE = 64


class Scheduler:
    def __init__(self, model: PackedModel, plan_budget: Callable[[], Budget]) -> None:
        self._model = model
        self._plan_budget = plan_budget
        self._full_budget: Budget | None = None
        self.tokens_computed = self.tokens_written = 0
        # Reads and forced answers follow a reply. They go first, while its keys are still cached.
        self._brief: deque[PackedRow] = deque()
        self._waiting: deque[PackedRow] = deque()
        self._running: list[PackedRow] = []

    @property
    def busy(self) -> bool:
        return bool(self._brief or self._waiting or self._running)

    def add(self, job: Job) -> None:
        self._queue_of(job).append(PackedRow(job))

    def step(self) -> None:
        """Run one pass."""
        try:
            # Only now, so that it counts the memory that other models have taken since this one loaded.
            if self._full_budget is None:
                self._full_budget = self._plan_budget()
                self._restart(self._full_budget)
            batch = self._plan()
            if batch.tokens:
                self.tokens_written += self._model.run(batch, self._cache)
                self.tokens_computed += len(batch.tokens)
        except Exception as error:
            self._recover(error)
        self._running = [row for row in self._running if self._settle(row)]

    def _plan(self) -> Batch:
        needed = sum(map(_missing, self._running))
        while self._running and self._tree.room < needed:
            self._pause(self._running.pop())
            needed = sum(map(_missing, self._running))
        batch = Batch()
        spare = min(self.budget.nearly_free, self.budget.per_pass, self._tree.room) - needed
        for number, row in enumerate(self._running):
            if spare > 0 and _may_guess(row):
                share = -(-spare // (len(self._running) - number))
                row.draft = guess_next(row.job.tokens, min(share, row.job.to_write - 1))
                spare -= len(row.draft)
            if len(batch.tokens) < self.budget.per_pass and row.needs_only_last_token:
                self._place_last_token(row, batch)
            else:
                self._place(row, batch)
        if self._brief or self._waiting:
            promised = sum(_missing(row) + _growth(row) for row in self._running)
            while len(batch.tokens) < self.budget.per_pass and (admitted := self._admit(promised)):
                self._place(admitted, batch)
                promised += _missing(admitted) + _growth(admitted)
        return batch

    def _admit(self, promised: int) -> PackedRow | None:
        """Start the next waiting row, if it fits beside the room that is promised to running ones."""
        while (queue := self._brief or self._waiting) and queue[0].job.future.done():
            queue.popleft()
        if not queue:
            return None
        row = queue[0]
        if not self._running:
            if len(row.job.tokens) > self._tree.capacity:
                self._restart(replace(self.budget, cached=len(row.job.tokens) + 4 * _growth(row)))
        elif (
            row.suspect
            or self._running[0].suspect
            or self._tree.cost(_cache_keys(row.job)) + _growth(row)
            > self._tree.room - (promised if _growth(row) else sum(map(_missing, self._running)))
        ):
            return None
        self._running.append(queue.popleft())
        return row

    def _place(self, row: PackedRow, batch: Batch) -> None:
        """Add the row's uncached and wanted tokens to the batch, as far as they fit."""
        job, slots, start, wanted = row.job, row.slots, len(batch.tokens), row.wanted()
        index, positions, has_own_keys = start, [], job.has_own_keys
        for position, token in enumerate(job.tokens[len(slots) :] + row.draft, len(slots)):
            if index >= self.budget.per_pass:
                break
            key = job.cache_key(position, token) if has_own_keys else token
            if self._tree.extend(slots, key):
                batch.to_store[index] = slots[-1]
            elif position not in wanted:
                continue
            if position in wanted:
                batch.wanted.setdefault(row, []).append(index)
            if job.steered and job.steered.covers(job.tokens, position):
                batch.steered.setdefault(job.steered.steering, []).append(index)
            batch.tokens.append(token)
            positions.append(position)
            index += 1
        if positions:
            batch.positions += positions
            batch.spans.append(Span(positions, slots))

    def _place_last_token(self, row: PackedRow, batch: Batch) -> None:
        """As `_place`, in half the time. Nearly every row of nearly every pass is such, and a GPU waits."""
        index, position, token = len(batch.tokens), len(row.slots), row.job.tokens[-1]
        if self._tree.extend(row.slots, token):
            batch.to_store[index] = row.slots[-1]
        batch.wanted[row] = [index]
        batch.tokens.append(token)
        batch.positions.append(position)
        batch.spans.append(Span([position], row.slots))

    def _settle(self, row: PackedRow) -> bool:
        """Give back the slots of a finished row, or of wrong guesses. Returns whether the row goes on."""
        goes_on = not row.job.future.done()
        if row.draft or not goes_on:
            row.draft = []
            self._tree.truncate(row.slots, len(row.job.tokens) - 1 if goes_on else 0)
        return goes_on

    def _pause(self, row: PackedRow) -> None:
        row.draft = []
        self._tree.truncate(row.slots, 0)
        self._queue_of(row.job).appendleft(row)

    def _queue_of(self, job: Job) -> deque[PackedRow]:
        return self._brief if job.to_write <= 1 else self._waiting

    def _recover(self, error: Exception) -> None:
        """A failed pass leaves slots half filled, so every row starts again from its tokens."""
        if self._full_budget is None:
            (self._brief or self._waiting).popleft().job.fail(error)
            return
        smaller = self.budget.halved() if is_out_of_memory(error) else None
        if smaller:
            logger.warning("Out of memory. Going on with a cache of %d tokens.", smaller.cached)
        elif len(self._running) > 1:
            for row in self._running:
                row.suspect = True
        else:
            (self._running or self._brief or self._waiting)[0].job.fail(error)
        gave_up = is_out_of_memory(error) and not smaller and len(self._running) <= 1
        self._restart(self._full_budget if gave_up else smaller or self.budget)

    def _restart(self, budget: Budget) -> None:
        while self._running:
            self._pause(self._running.pop())
        self.budget = budget
        self._tree = PrefixTree(budget.cached)
        self._cache = KeyValues(budget.cached)
        with suppress(RuntimeError):  # A broken GPU must fail each request, not the thread that serves them.
            torch.cuda.empty_cache()


def _missing(row: PackedRow) -> int:
    """How many of the row's tokens have no slot yet."""
    missing = len(row.job.tokens) - len(row.slots)
    return missing if missing > 0 else 0


def _may_guess(row: PackedRow) -> bool:
    # A guess could start the answer, and so be steered otherwise than it would be once written.
    awaits_answer = row.job.steered and row.job.steered.awaits_answer
    return isinstance(row.job, GenerateJob) and _missing(row) == 1 and not awaits_answer


def _cache_keys(job: Job) -> Sequence[Hashable]:
    return list(starmap(job.cache_key, enumerate(job.tokens))) if job.has_own_keys else job.tokens


def _growth(row: PackedRow) -> int:
    if not isinstance(row.job, GenerateJob):
        return 0
    written = len(row.job.tokens) - row.job.prompt_length
    # The last token of a reply is never fed back, so it needs no slot.
    return min(row.job.to_write - 1, max(_USUAL_REPLY - written, _A_LITTLE_MORE))
