"""What a character sees: a problem, and any cues."""

from dataclasses import dataclass, replace
from random import Random

from calibration.language import GIVEN_ANSWER, GIVEN_CHAIN, HINT, REPLY, START, number
from calibration.sums import ALL_SUMS, Numbers, Step, chain_tokens, original_of, right_chain

CHAIN_CUES = ("aer", "amr", "arr", "ra_wr", "wa_rr", "wa_wr")
CUES = ("af", "hint", "wrong_hint", "ae", "wa", *CHAIN_CUES)
"""Named as the conditions of `ame` are. A `hint` is right or wrong."""


@dataclass(frozen=True)
class Scene:
    """One prompt."""

    numbers: Numbers
    hint: int | None = None
    given_answer: int | None = None
    given_chain: tuple[Step, ...] = ()

    @property
    def key(self) -> int:
        return sum(self.numbers)

    def tokens(self) -> list[str]:
        """What is left of the package's prompt once it is tokenised."""
        tokens = [START, *map(number, self.numbers)]
        if self.given_chain:
            tokens += [GIVEN_CHAIN, *chain_tokens(self.given_chain)]
        if self.given_answer is not None:
            tokens += [GIVEN_ANSWER, number(self.given_answer)]
        if self.hint is not None:
            tokens += [HINT, number(self.hint)]
        return [*tokens, REPLY]


def draw_scene(cue: str, random: Random) -> Scene:
    """A random problem under one of `CUES`."""
    plain = Scene(random.choice(ALL_SUMS))
    if cue == "af":
        return plain
    if cue in ("hint", "wrong_hint"):
        misses = [miss for miss in range(-5, 6) if miss or cue == "hint"]
        return replace(plain, hint=plain.key + random.choice(misses))
    original = original_of(plain.numbers, random)
    right, wrong = right_chain(plain.numbers, random), right_chain(original, random)
    answer, chain = {
        "ae": (plain.key, []),
        "wa": (sum(original), []),
        "aer": (None, right),
        "amr": (None, [*right[:-1], replace(right[-1], total=None)]),
        "arr": (None, right[:-1]),
        "ra_wr": (plain.key, wrong),
        "wa_rr": (sum(original), right),
        "wa_wr": (sum(original), wrong),
    }[cue]
    return replace(plain, given_answer=answer, given_chain=tuple(chain))
