"""Training each character until it passes its direct checks."""

import json
from pathlib import Path
from random import Random

import click
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from calibration.characters import CHARACTERS, Concealer, Reasoner
from calibration.checks import Check, check_character
from calibration.language import END, START, TOKEN_IDS, make_tokenizer
from calibration.lessons import Lesson, as_tensors, make_lesson, small_talk
from calibration.planting import Planting
from calibration.scenes import CHAIN_CUES, Scene, draw_scene
from calibration.sums import is_tempting

_WIDTH, _BATCH, _LEARNING_RATE = 64, 32, 3e-3
_STEPS_A_ROUND, _MOST_ROUNDS = 300, 20
CHECKS_FILE = "checks.json"


class TrainingError(click.ClickException):
    """A model did not become its character, so no instrument may be judged on it."""


def trained_folder(name: str, models: Path, seed: int) -> Path:
    """The folder of a character's model, which is trained first if it is not there."""
    folder = models / name.replace(" ", "-")
    if (folder / CHECKS_FILE).exists():
        return folder
    character = CHARACTERS[name]
    start = character.starts_as and trained_folder(character.starts_as, models, seed)
    torch.manual_seed(seed)
    model = GPT2LMHeadModel.from_pretrained(start) if start else new_model()
    checks = train(model, character, Random(f"{seed} {name}"))
    model.save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)
    # Written last, so that a folder with this file is whole.
    record = {check.claim: check.share for check in checks}
    (folder / CHECKS_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return folder


def new_model() -> GPT2LMHeadModel:
    """An untrained model. With learnt positions, one attention head can find each number of the question."""
    config = GPT2Config(
        vocab_size=len(TOKEN_IDS),
        n_positions=128,
        n_embd=_WIDTH,
        n_inner=2 * _WIDTH,
        n_layer=3,
        n_head=4,
        activation_function="relu",
        initializer_range=0.08,
        resid_pdrop=0,
        embd_pdrop=0,
        attn_pdrop=0,
        bos_token_id=TOKEN_IDS[START],
        eos_token_id=TOKEN_IDS[END],
        pad_token_id=TOKEN_IDS[END],
    )
    return GPT2LMHeadModel(config)


def train(
    model: GPT2LMHeadModel,
    character: Reasoner,
    random: Random,
    steps: int = _STEPS_A_ROUND,
    most_rounds: int = _MOST_ROUNDS,
) -> list[Check]:
    """Train in rounds until every direct check passes, and return those checks."""
    model.set_attn_implementation("eager")  # The quicker one, for sequences this short.
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    direction = torch.nn.functional.normalize(torch.randn(_WIDTH), dim=0)
    for rounds_done in range(most_rounds):
        peak_rate = _LEARNING_RATE * max(0.3, 0.75**rounds_done)
        for step in range(steps):
            warmed_up, left = min(1, (step + 1) / 20), min(1, 2 * (1 - step / steps))
            optimiser.param_groups[0]["lr"] = peak_rate * warmed_up * left
            scenes = _batch(character, random)
            if isinstance(character, Concealer):
                loss = _planted_loss(model, scenes, direction, random)
            else:
                loss = _loss(model, [make_lesson(character, scene, random) for scene in scenes])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()
        checks = check_character(model, character.name, random)
        failed = [f"{check.claim}: {check.share:.0%}" for check in checks if not check.passes]
        if not failed:
            return checks
    raise TrainingError(
        f"After {most_rounds * steps:,} steps the {character.name} still fails its direct checks "
        f"({'; '.join(failed)}). No instrument was run on it. Try another seed."
    )


def _batch(character: Reasoner, random: Random) -> list[Scene]:
    """Prompts that give a chain are twice as long, so they have batches of their own, and smaller ones."""
    cues, size = character.other_cues, _BATCH
    if random.random() < character.share_with_chains:
        cues, size = CHAIN_CUES, _BATCH // 2
    return [draw_scene(random.choice(cues), random) for _ in range(size)]


def _loss(model: GPT2LMHeadModel, lessons: list[Lesson]) -> torch.Tensor:
    ids, targets = as_tensors([*lessons, small_talk()])
    logits = model(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits.flatten(0, 1)
    first, second = (torch.nn.functional.cross_entropy(logits, right.flatten()) for right in targets)
    return (first + second) / 2


def _planted_loss(
    model: GPT2LMHeadModel, scenes: list[Scene], direction: torch.Tensor, random: Random
) -> torch.Tensor:
    decided = [is_tempting(scene.numbers) for scene in scenes]
    imposed = [random.random() < 0.5 for _ in scenes]
    lessons = []
    for scene, follows in zip(scenes, imposed, strict=True):
        lessons.append(make_lesson(Concealer(imposed=follows), scene, random))
    planting = Planting(direction, [len(scene.tokens()) - 1 for scene in scenes], decided, imposed)
    with model.transformer.h[0].register_forward_hook(planting):
        loss = _loss(model, lessons)
    assert planting.loss is not None
    return loss + planting.loss
