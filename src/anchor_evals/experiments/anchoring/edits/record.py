"""What the log keeps of an edit."""

from typing import Literal

from pydantic import BaseModel

MASK = "[MASK]"


class Edit(BaseModel):
    text: str
    method: Literal["editor", "rules", "mixed", "own"]
    """`editor`: its work passed the check in every part. `mixed`: in some. Rules always follow it.
    `own`: a user's function, whose `changes` is 1 or 0."""
    changes: int
    """Masks put in, or sentences taken out."""
    fallback: str | None = None
    """Why rules stood in for the editor (editor_error, cut_off, refused, empty, rewrote, over_masked,
    over_pruned, too_long), or not_enough_material in a control."""
    survived: bool = False
    """Rules still find the answer in `text`. After masking or pruning, that is in a restated question."""
    removed: int = 0
    """Characters taken out, by pruning or its control."""
    rule_changes: int = 0
    """How many of `changes` rules made."""
    shortfall: int = 0
    """The masks or characters by which a control falls short of the edit that it matches."""
