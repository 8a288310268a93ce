"""Time and memory to write a store of the paper's length, open it, and read one layer.

python benchmarks/store.py [--rows 14000] [--layers 2] [--width 3584]
"""

import tempfile

import click
import numpy as np
from measure import hardware, measure

from anchor_evals import ActivationStore
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.positions import DEFAULT_POSITIONS
from anchor_evals.store.writer import StoreWriter

CHUNK = 32
"""Rows a write, as in `anchor-evals capture`."""


def write(folder, manifest, rows):
    shape = (CHUNK, len(manifest.layers), len(manifest.positions), manifest.width)
    vectors = np.random.default_rng(0).standard_normal(shape, np.float32)
    text = {"response": "word " * 300, "token_ids": list(range(1000, 1500))}
    with StoreWriter(folder, manifest) as writer:
        click.echo(writer.check_room(rows))
        for start in range(0, rows, CHUNK):
            chunk = [{"id": str(n), "epoch": 1, **text} for n in range(start, min(start + CHUNK, rows))]
            writer.add(chunk, vectors[: len(chunk)])


@click.command()
@click.option("--rows", default=14_000)
@click.option("--layers", default=2)
@click.option("--width", default=3584)
def main(rows, layers, width):
    manifest = Manifest(
        model="none", dtype="float32", width=width, layers=[*range(layers)], positions=[*DEFAULT_POSITIONS]
    )
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            "write": lambda: write(folder, manifest, rows),
            "open and read one layer at one position": lambda: len(
                ActivationStore(folder).read(layer=0, position="end")
            ),
            "open and load .rows": lambda: len(ActivationStore(folder).rows),
        }
        for name, step in steps.items():
            click.echo(f"{name}: {measure(step)}")
    # Last, because it imports torch, which would count towards the peaks.
    click.echo(hardware())


if __name__ == "__main__":
    main()
