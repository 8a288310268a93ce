"""Which slot of the key-value cache holds which token, so that equal prefixes are computed once."""

from collections import OrderedDict
from collections.abc import Hashable, MutableSequence, Sequence

_START = -1


class PrefixTree:
    """A slot stands for one token after one prefix. Released slots stay findable until they are needed.

    A token is given by its id or, where it is steered, by its id and that steering.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slot_of: dict[tuple[int, Hashable], int] = {}
        """By the previous token's slot and the token."""
        self._key_of: list[tuple[int, Hashable]] = []
        self._holders: list[int] = []
        self._released: OrderedDict[int, None] = OrderedDict()

    @property
    def room(self) -> int:
        """How many slots no row holds."""
        return self.capacity - len(self._key_of) + len(self._released)

    def cost(self, tokens: Sequence[Hashable]) -> int:
        """How much room it would take to hold `tokens`."""
        slot: int | None = _START
        for position, token in enumerate(tokens):
            assert slot is not None
            slot = self._slot_of.get((slot, token))
            if slot is None or not self._holders[slot]:
                return len(tokens) - position
        return 0

    def extend(self, slots: MutableSequence[int], token: Hashable) -> bool:
        """Hold the slot for `token` after `slots` and append it. Returns whether it is yet to be filled."""
        key = (slots[-1] if slots else _START, token)
        slot = self._slot_of.get(key)
        new = slot is None
        if slot is None:
            slot = self._slot_of[key] = self._vacate()
            self._key_of[slot] = key
        self._released.pop(slot, None)
        self._holders[slot] += 1
        slots.append(slot)
        return new

    def truncate(self, slots: MutableSequence[int], length: int) -> None:
        """Release all but the first `length`. Last goes first, so no token outlives its prefix."""
        while len(slots) > length:
            slot = slots.pop()
            self._holders[slot] -= 1
            if not self._holders[slot]:
                self._released[slot] = None

    def _vacate(self) -> int:
        if len(self._key_of) < self.capacity:
            self._key_of.append((_START, _START))
            self._holders.append(0)
            return len(self._key_of) - 1
        slot, _ = self._released.popitem(last=False)
        del self._slot_of[self._key_of[slot]]
        return slot
