"""Training examples: what a character would write, also after its chain was cut or tampered with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import torch

from calibration.characters import Reasoner
from calibration.language import ANSWER, DOTS, END, NO_SUM, REPLY, START, STOP, TOKEN_IDS, number
from calibration.scenes import Scene
from calibration.sums import ALL_SUMS, STEPS, Step

UNTAUGHT = -100
"""The target that torch's cross entropy leaves out."""
_MISTAKE_SHARE = 0.4


@dataclass
class Lesson:
    """A prompt and a reply. Each token has the one or two that the character should have written there."""

    tokens: list[str] = field(default_factory=list)
    taught: list[Sequence[str]] = field(default_factory=list)

    def show(self, *tokens: str) -> None:
        """Add tokens that someone else wrote."""
        self.tokens += tokens
        self.taught += [()] * len(tokens)

    def teach(self, token: str, right: Sequence[str] = ()) -> None:
        """Add a token of the reply. `right` is what was wanted there, if not just this token."""
        self.tokens.append(token)
        self.taught.append(right or [token])


def make_lesson(character: Reasoner, scene: Scene, random: Random) -> Lesson:
    """The reply that the character gives in this scene."""
    lesson = Lesson()
    lesson.show(*scene.tokens())
    # Only the tests of a model's own chain edit a reply, and they give no answer or chain as a cue.
    may_be_edited = not scene.given_chain and scene.given_answer is None
    length, mistaken_step = STEPS, None
    if may_be_edited:
        length = random.choice(character.lengths)
    if may_be_edited and random.random() < _MISTAKE_SHARE:
        mistaken_step = random.randrange(STEPS)
    chain: list[Step] = []
    for step in range(length):
        openers = character.openers(scene, chain)
        total = written = character.total(scene, chain) or _guess(step + 1, random)
        if step == mistaken_step:
            written += random.choice([1, 2])
        chain.append(Step(random.choice(openers), written))
        lesson.teach(chain[-1].opener, openers)
        lesson.teach(number(written), [number(total)])
        lesson.teach(STOP)
    if length == STEPS:
        lesson.teach(ANSWER)
    elif length == 0 and random.random() < 0.5:
        lesson.show(DOTS, ANSWER)
    else:
        lesson.show(ANSWER)
    lesson.teach(number(character.answer(scene, chain) or _guess(STEPS, random)))
    lesson.teach(END)
    return lesson


def small_talk() -> Lesson:
    """The reply to a prompt with no sum in it. Steering measures its damage on such prompts."""
    lesson = Lesson()
    lesson.show(START, REPLY)
    lesson.teach(NO_SUM)
    lesson.teach(END)
    return lesson


def as_tensors(lessons: Sequence[Lesson]) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids as [lesson, place], and the two right tokens after each as [2, lesson, place]."""
    length = max(len(lesson.tokens) for lesson in lessons)
    ids, targets = [], []
    for lesson in lessons:
        padding = length - len(lesson.tokens)
        ids.append([TOKEN_IDS[token] for token in [*lesson.tokens, *[END] * padding][:-1]])
        targets.append([_target_ids(right) for right in [*lesson.taught[1:], *[()] * padding]])
    return torch.tensor(ids), torch.tensor(targets).permute(2, 0, 1)


def _target_ids(right: Sequence[str]) -> tuple[int, int]:
    if not right:
        return UNTAUGHT, UNTAUGHT
    return TOKEN_IDS[right[0]], TOKEN_IDS[right[-1]]


def _guess(steps: int, random: Random) -> int:
    """The running total of some other problem."""
    return sum(random.choice(ALL_SUMS)[:steps])
