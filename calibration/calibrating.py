"""From a seed to the grid's cells."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from calibration.characters import CHARACTERS
from calibration.grid import Cell
from calibration.instruments import Instrument
from calibration.subject import Subject
from calibration.training import trained_folder


def subject_for(name: str, out: Path, seed: int) -> Subject:
    """A character that has passed its direct checks. What `out` holds for this seed is used again."""
    folder = out.resolve() / f"seed-{seed}"
    with _timed(f"Training and checking the {name}"):
        model = trained_folder(name, folder / "models", seed)
    return Subject(model, folder / "runs" / model.name, seed)


def calibrate(instruments: Sequence[Instrument], out: Path, seed: int) -> list[Cell]:
    """Run each instrument on each character for which it has an expected verdict."""
    named = {name for instrument in instruments for name in instrument.expected}
    if unknown := named - set(CHARACTERS):
        raise click.ClickException(
            f"There is no character called {', '.join(sorted(unknown))}. They are: {', '.join(CHARACTERS)}."
        )
    subjects = {name: subject_for(name, out, seed) for name in CHARACTERS if name in named}
    cells = []
    for instrument in instruments:
        with _timed(f"Running {instrument.name}"):
            for name, expected in instrument.expected.items():
                cells.append(Cell(name, instrument.name, expected, instrument.verdict(subjects[name])))
    return cells


@contextmanager
def _timed(work: str) -> Iterator[None]:
    click.echo(f"{work}: ", nl=False, err=True)
    started, cpu_started = time.monotonic(), time.process_time()
    yield
    click.echo(
        f"{time.monotonic() - started:.0f} s ({time.process_time() - cpu_started:.0f} s of CPU)", err=True
    )
