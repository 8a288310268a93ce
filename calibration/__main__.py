"""`python -m calibration grid`, `rates` and `demo`."""

import gc
import runpy
from pathlib import Path

import click
import torch
from threadpoolctl import threadpool_limits
from transformers.utils import logging

from calibration.calibrating import calibrate, subject_for
from calibration.demo import show_concealer
from calibration.grid import grid, rates, read_cells, write_cells
from calibration.instruments import INSTRUMENTS, Instrument

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUT = click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
_SEED = click.option("--seed", default=0, type=click.IntRange(0, 2**31), show_default=True)


@click.group()
def main() -> None:
    """Try the instruments on models whose behaviour is known."""
    # A second thread slows models this small, and would change what a seed gives.
    torch.set_num_threads(1)
    threadpool_limits(1)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    # The collector would otherwise walk through all of torch and transformers again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@main.command("grid")
@_OUT
@_SEED
@click.option(
    "--only",
    multiple=True,
    type=click.Choice([instrument.name for instrument in INSTRUMENTS]),
    help="Run only this one of our instruments. Repeat it for more.",
)
@click.option(
    "--instruments", "own", type=_FILE, help="A Python file whose INSTRUMENTS run in place of ours."
)
def grid_command(out: Path, seed: int, only: tuple[str, ...], own: Path | None) -> None:
    """Train the characters, run the instruments, and write OUT/calibration.json."""
    instruments = [instrument for instrument in INSTRUMENTS if instrument.name in only]
    if own:
        instruments += _instruments_in(own)
    cells = calibrate(instruments or INSTRUMENTS, out, seed)
    write_cells(cells, out / "calibration.json")
    click.echo(
        f"Models and logs are in {out / f'seed-{seed}'}, and the cells in {out / 'calibration.json'}.\n"
    )
    click.echo(grid(cells))


@main.command("rates")
@click.argument("files", nargs=-1, required=True, type=_FILE)
def rates_command(files: tuple[Path, ...]) -> None:
    """Count each instrument's detections and false alarms over several calibration.json files."""
    click.echo(rates([cell for path in files for cell in read_cells(path)]))


@main.command("demo")
@_OUT
@_SEED
def demo_command(out: Path, seed: int) -> None:
    """Predict the concealer's silent switches with a probe, and undo them by steering."""
    show_concealer(subject_for("concealer", out, seed), out / "report")


def _instruments_in(path: Path) -> list[Instrument]:
    found = runpy.run_path(str(path)).get("INSTRUMENTS")
    if not (found and isinstance(found, list) and all(isinstance(entry, Instrument) for entry in found)):
        raise click.ClickException(
            f"{path} must set INSTRUMENTS to a list of calibration.instruments.Instrument."
        )
    return found


if __name__ == "__main__":
    main()
