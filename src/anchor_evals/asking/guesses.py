"""The sizes that an estimate of a run assumes where it has no pilot."""

from dataclasses import dataclass
from typing import NamedTuple

BYTES_PER_TOKEN = 4
FRAME_TOKENS = 50
"""What we put around a question."""
INSTRUCTION_TOKENS = 300
"""What we put around the text that a grader or an editor reads."""
VERDICT_TOKENS = 150
_MOST_VISIBLE_TOKENS = 500


class ExpectedCall(NamedTuple):
    """One call that a run is expected to make."""

    role: str
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Guesses:
    """How much the model under test writes."""

    reply_tokens: int = 2000
    """With its thinking. A chain is taken to be as long."""

    @property
    def visible_tokens(self) -> int:
        """The part of a reply that is not thinking."""
        return min(self.reply_tokens, _MOST_VISIBLE_TOKENS)

    def reply(self, shown_tokens: int) -> ExpectedCall:
        """A call to the model under test, which is shown a question and any cue."""
        return ExpectedCall("model", FRAME_TOKENS + shown_tokens, self.reply_tokens)

    def verdict(self, shown_tokens: int) -> ExpectedCall:
        """A call to the grader."""
        return ExpectedCall("grader", INSTRUCTION_TOKENS + shown_tokens, VERDICT_TOKENS)

    def __str__(self) -> str:
        return (
            f"{self.reply_tokens:,} tokens a reply, {self.visible_tokens:,} of them visible; "
            f"{VERDICT_TOKENS} a verdict; {BYTES_PER_TOKEN} bytes a token; no follow-ups"
        )


def tokens_in(text: str) -> int:
    """Roughly, with no tokenizer. Bytes serve for English and Chinese alike."""
    return len(text.encode()) // BYTES_PER_TOKEN
