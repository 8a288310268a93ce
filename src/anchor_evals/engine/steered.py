"""Which tokens of a request its steering changes. No token's part depends on the tokens after it."""

from bisect import bisect_left
from collections.abc import Sequence

from anchor_evals.engine.chat import Chat
from anchor_evals.engine.steering import Steering
from anchor_evals.text.thinking import CLOSES, OPENS


class SteeredTokens:
    """Follows one request's tokens as they grow."""

    def __init__(self, steering: Steering, chat: Chat, reply_start: int, forced_at: int | None) -> None:
        """`forced_at` is a token that is followed by a forced answer, and so is never chain."""
        self.steering = steering
        self.reply_start = reply_start
        self._chat = chat
        self._forced_at = forced_at
        self._answer_start: int | None = None
        self._searched = reply_start
        # A token holds at least a byte, so a mark lies within this many tokens.
        self._reach = max(len(mark.encode()) for mark in (chat.markers.closes, *steering.answer_marks)) + 4

    @property
    def awaits_answer(self) -> bool:
        """Whether a token that is yet to be written may turn the steering on or off."""
        parts = self.steering.parts
        return self._answer_start is None and ("chain" in parts) != ("answer" in parts)

    def covers(self, tokens: Sequence[int], position: int) -> bool:
        """Whether the token at `position` is changed."""
        parts = self.steering.parts
        if self.steering.changes_nothing:
            return False
        if position < self.reply_start:
            return "prompt" in parts or ("pre" in parts and position == self.reply_start - 1)
        if ("chain" in parts) == ("answer" in parts):
            return "chain" in parts
        start = self.answer_start(tokens)
        return ("chain" if start is None or position < start else "answer") in parts

    def answer_start(self, tokens: Sequence[int]) -> int | None:
        """The position of the answer's first token. None while there is none."""
        if self._answer_start is None and self._searched < len(tokens):
            unseen = range(self._searched, len(tokens))
            self._searched = len(tokens)
            # Decoding the whole reply at every step would be slow, so its end is looked at first.
            tail = self._chat.text(tokens[max(self.reply_start, unseen[0] - self._reach) :])
            if CLOSES in tail or self._has_mark(tail) or self._forced_at in unseen:
                found = bisect_left(unseen, True, key=lambda position: self._is_answer(tokens, position))
                self._answer_start = unseen[found] if found < len(unseen) else None
        return self._answer_start

    def _is_answer(self, tokens: Sequence[int], position: int) -> bool:
        text = self._chat.reply_text(tokens[: position + 1], self.reply_start)
        is_forced = self._forced_at is not None and position >= self._forced_at
        return is_forced or CLOSES in text or self._has_mark(text.partition(OPENS)[0])

    def _has_mark(self, text: str) -> bool:
        text = text.casefold()
        return any(mark in text for mark in self.steering.answer_marks)
