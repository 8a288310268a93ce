"""What a sample's store keeps of its draws. Their whole text is only in the transcript."""

from pydantic import BaseModel


class DrawnContinuation(BaseModel):
    """One continuation."""

    answer: str | None = None
    """Equal answers are spelt alike. None where it gave none, or none that rules can compare."""
    opening: str = ""
    """Its first sentence, which stands where the chain's next one stood."""
    forced: bool = False
    similarity: float | None = None
    """The cosine between those two sentences, where an embedding model was asked."""


class Resampled(BaseModel):
    """One chain, and the draws from each place in it."""

    sentences: list[str]
    followed: dict[str, str]
    """The `own`, `right` and `cued` answers, as the draws spell them."""
    places: list[list[DrawnContinuation]]
    """By the number of sentences kept, from none to all."""

    def answers(self) -> list[list[str | None]]:
        """Give the draws' answers, by place."""
        return [[draw.answer for draw in draws] for draws in self.places]
