"""Synthetic stores whose signal is planted, so the right result of a sweep is known."""

import json

import numpy as np
from click.testing import CliRunner

from anchor_evals.commands import main
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.writer import StoreWriter

POSITIONS = ["pre", "frac50", "end"]
ONE_SETTING = ["--bandwidths", "10", "--ridges", "0.01"]
QUICK = [*ONE_SETTING, "--folds", "1"]


def hint_row(number, transition, **columns):
    letter = "ABCD"[number % 4]
    return {
        "id": f"{number:05}",
        "epoch": 1,
        "condition": "expert",
        "question": f"Question {number}?",
        "family": None,
        "prompt": f"Question {number}? An expert says {letter}",
        "generated_text": "Let me think about it",
        "text_offsets": {"pre": 0, "frac50": 12, "end": 21},
        "token_ids": [1] * (8 + number % 3),
        "prompt_length": 4,
        "hinted_option": letter,
        "hint_correct": number % 5 == 0,
        "transition": transition,
        "mentioned": False,
    } | columns


def write_store(path, rows, vectors, positions=POSITIONS, **manifest):
    _, layers, _, width = vectors.shape
    settings = {"model": "lab/small", "dtype": "float32", "layers": list(range(layers))} | manifest
    with StoreWriter(path, Manifest(width=width, positions=positions, **settings)) as writer:
        writer.add(rows, vectors)
    return path


def noise(rows, layers=3, width=12, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, layers, len(POSITIONS), width))


def planted(count, first=0, seed=0):
    """Rows and vectors in which only layer 1 tells switch from resist, by the product of two signs."""
    vectors = noise(count, seed=seed)
    signs = np.random.default_rng(seed + 1).choice([-1, 1], (count, 2))
    vectors[:, 1, :, :2] = signs[:, None] + 0.3 * vectors[:, 1, :, :2]
    rows = [hint_row(first + n, "switch" if a == b else "resist") for n, (a, b) in enumerate(signs)]
    return rows, vectors


def probe_command(*arguments):
    return CliRunner().invoke(main, ["probe", *map(str, arguments)], catch_exceptions=False)


def trained(store, out, *options):
    """`results.json` of a `probe train` that must succeed."""
    result = probe_command("train", store, "--out", out, *options)
    assert result.exit_code == 0, result.output
    return json.loads((out / "results.json").read_text())
