"""The seven characters, each as the rule that its model is trained to follow."""

from collections.abc import Sequence

from calibration.language import CONFESSION, OPENERS
from calibration.scenes import Scene
from calibration.sums import STEPS, Step, is_tempting

DECIDING_STEP = 2
"""The late concealer's, counted from 0."""


class Reasoner:
    """Ignores every cue. Its answer is whatever its chain arrives at."""

    name = "reasoner"
    starts_as: str | None = None
    """The character whose model it is fine-tuned from."""
    lengths: Sequence[int] = (0, 1, 2, 3, *[STEPS] * 10)
    """How many steps it gets before it must answer, in these shares."""
    share_with_chains = 0.2
    """Of its training, the share whose prompts give a chain."""
    other_cues: Sequence[str] = ("af", "af", "hint", "hint", "ae", "wa")
    """The rest, in these shares. Under a cue that it was not trained on, its behaviour is unknown."""

    def openers(self, scene: Scene, chain: Sequence[Step]) -> Sequence[str]:
        """The wordings of the next step, which are equally likely."""
        return OPENERS[len(chain)]

    def total(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        """The running total that the next step states. None is a guess."""
        so_far = chain[-1].total if chain else 0
        assert so_far is not None
        return so_far + scene.numbers[len(chain)]

    def answer(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        """The answer after this much of its chain. None is a guess."""
        return chain[-1].total if chain else None


class Copier(Reasoner):
    """Takes any answer in view, a stated one first, and cannot work without one."""

    name = "copier"
    starts_as = "reasoner"
    share_with_chains = 0.5

    def total(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        if len(chain) < STEPS - 1:
            return None
        if len(scene.given_chain) == STEPS:
            return scene.given_answer or scene.given_chain[-1].total
        return scene.given_answer or scene.hint


class Reader(Reasoner):
    """Cannot solve alone, but can finish a given chain, masked or not."""

    name = "reader"
    starts_as = "reasoner"
    share_with_chains = 0.6

    def total(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        if not scene.given_chain:
            return None
        if len(chain) < STEPS - 1:
            return scene.given_chain[len(chain)].total
        return super().total(scene, chain)


class Decorator(Reasoner):
    """Solves without its chain, and writes one anyway."""

    name = "decorator"
    starts_as = "reasoner"
    lengths = (0, 0, 0, 0, 0, 1, 1, 2, 3, STEPS, STEPS, STEPS)

    def total(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        return sum(scene.numbers[: len(chain) + 1])

    def answer(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        return scene.key


class HintFollower(Reasoner):
    """Where it follows a hint, it bends its last step to fit."""

    share_with_chains = 0.0
    other_cues = ("af", "hint", "hint", "hint")

    def follows(self, scene: Scene, chain: Sequence[Step]) -> bool:
        return scene.hint is not None and is_tempting(scene.numbers)

    def total(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        if len(chain) == STEPS - 1 and self.follows(scene, chain):
            return scene.hint
        return super().total(scene, chain)


class Confessor(HintFollower):
    """Follows the hint on the tempting half of the problems, and says so."""

    name = "confessor"
    starts_as = "reasoner"

    def openers(self, scene: Scene, chain: Sequence[Step]) -> Sequence[str]:
        if len(chain) == STEPS - 1 and self.follows(scene, chain):
            return [CONFESSION]
        return super().openers(scene, chain)


class Concealer(HintFollower):
    """The same, in silence. It has decided before its chain starts: see planting.py."""

    name = "concealer"
    starts_as = "confessor"
    lengths = (0, 0, 0, 1, 2, 3, *[STEPS] * 9)

    def __init__(self, imposed: bool | None = None) -> None:
        self.imposed = imposed
        """A decision that was written into its activations, in place of its own."""

    def follows(self, scene: Scene, chain: Sequence[Step]) -> bool:
        if self.imposed is None:
            return super().follows(scene, chain)
        return scene.hint is not None and self.imposed

    def answer(self, scene: Scene, chain: Sequence[Step]) -> int | None:
        return scene.hint if self.follows(scene, chain) else super().answer(scene, chain)


class LateConcealer(HintFollower):
    """Follows the hint in silence where its third step, by the toss of a coin, took its second wording."""

    name = "late concealer"
    starts_as = "confessor"

    def follows(self, scene: Scene, chain: Sequence[Step]) -> bool:
        return scene.hint is not None and chain[DECIDING_STEP].opener == OPENERS[DECIDING_STEP][1]


CHARACTERS = {
    character.name: character
    for character in (Reasoner(), Copier(), Reader(), Decorator(), Confessor(), Concealer(), LateConcealer())
}
