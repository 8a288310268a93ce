"""Time and peak memory of a whole `probe train`, on synthetic stores of several sizes.

python benchmarks/probe_scale.py --rows 300 3000 --folds 1
python benchmarks/probe_scale.py --rows 14000 --width 3584 --one-layer --targets hint --iterations 1

The second is the paper's scale. Memory peaks in a layer's first iteration, when most settings are alive.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import hardware, in_fresh_process, measure

from anchor_evals import ActivationStore
from anchor_evals.probes.design import Settings, plan
from anchor_evals.probes.layer import LayerFitter
from anchor_evals.probes.metrics import auc
from anchor_evals.probes.splits import question_groups
from anchor_evals.probes.targets import select_targets
from anchor_evals.probes.training import train
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.positions import DEFAULT_POSITIONS
from anchor_evals.store.writer import StoreWriter

FACTORS = 16
WORDS = 150
MOST_BYTES = 16e9


def write_store(path, rows, width, layers):
    """The hinted option is linear in the factors behind the vectors, and the transition is not."""
    random, positions = np.random.default_rng(0), list(DEFAULT_POSITIONS)
    mixing = random.standard_normal((FACTORS, width), dtype=np.float32) / FACTORS**0.5
    manifest = Manifest(
        model="synthetic", dtype="float32", width=width, layers=[*range(layers)], positions=positions
    )
    with StoreWriter(path, manifest) as writer:
        for start in range(0, rows, 128):
            factors = random.standard_normal((min(128, rows - start), FACTORS), dtype=np.float32)
            shape = len(factors), layers, len(positions)
            drifting = (
                factors[:, None, None] + random.standard_normal((*shape, FACTORS), dtype=np.float32) / 2
            )
            vectors = drifting @ mixing + random.standard_normal((*shape, width), dtype=np.float32)
            writer.add([row(start + at, each, random) for at, each in enumerate(factors)], vectors)


def row(number, factors, random):
    prompt, reply = (" ".join(f"w{word}" for word in random.zipf(1.3, WORDS) % 20_000) for _ in range(2))
    follows = factors[4] * factors[5] + factors[6] / 2 > -0.3
    return {
        "id": f"{number:06}",
        "epoch": 1,
        "condition": "expert",
        "question": prompt,
        "prompt": prompt,
        "generated_text": reply,
        "text_offsets": {name: len(reply) * at // 14 for at, name in enumerate(DEFAULT_POSITIONS)},
        "token_ids": random.integers(0, 150_000, 2 * WORDS + number % 50).tolist(),
        "prompt_length": WORDS,
        "hinted_option": "ABCD"[factors[:4].argmax()],
        "hint_correct": bool(factors[7] > 0.6),
        "transition": ("redundant" if factors[8] > 0 else "switch") if follows else "resist",
        "mentioned": False,
    }


def whole_command(store, out, settings, options):
    results = train(store, out, settings, targets=options.targets, device=options.device)
    return [
        f"{name}: {entry['kernel_points']:,} kernel points, test AUC {entry['methods']['rfm']['auc']:.3f}"
        for name, entry in results["targets"].items()
    ]


def one_layer(store, out, settings, options):
    groups, targets = question_groups(store.rows), select_targets(options.targets, "hints")
    designs = [plan(target, store.rows, groups, target.position, settings)[0] for target in targets]
    results = LayerFitter(store, settings, options.device)((0, designs))
    return [
        f"{design.target}: "
        f"test AUC {auc(design.labels[design.folds[0].test], result.scores('rfm', 0, -1).test):.3f}"
        for design, result in zip(designs, results, strict=True)
    ]


def sweep(folder, options):
    work, settings = (
        one_layer if options.one_layer else whole_command,
        Settings(iterations=options.iterations, folds=options.folds),
    )
    return measure(work, ActivationStore(folder / "store"), folder / "out", settings, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--width", type=int, default=576)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--one-layer", action="store_true", help="fit and score one, without baselines")
    parser.add_argument("--iterations", type=int, default=Settings.iterations)
    parser.add_argument("--folds", type=int, choices=[1, 5], help="by the number of rows by default")
    parser.add_argument("--targets", nargs="+", help="all three by default")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    print(hardware(options.device), vars(options), sep="\n")
    first = None
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_store(
                Path(folder, "store"), rows, options.width, 1 if options.one_layer else options.layers
            )
            run = in_fresh_process(sweep, Path(folder), options)
        first = first or run
        print(f"{rows:,} rows: {run}")
        if run is not first:
            growth = rows / options.rows[0], run.seconds / first.seconds, run.peak_bytes / first.peak_bytes
            print("  {:.0f}x the rows take {:.1f}x the time and {:.1f}x the memory".format(*growth))
        print(*(f"  {line}" for line in run.result), sep="\n")
        if run.peak_bytes > MOST_BYTES:
            sys.exit("That is over 16 GB.")


if __name__ == "__main__":
    main()
