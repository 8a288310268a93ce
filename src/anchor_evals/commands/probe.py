"""`anchor-evals probe train`, `probe apply` and `probe export`."""

from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.cluster import LOCAL
from anchor_evals.core.errors import InputError
from anchor_evals.probes.design import SMALL_STORE, Settings
from anchor_evals.probes.directions import DIRECTION_METHODS, write_control_vector
from anchor_evals.probes.targets import known_targets
from anchor_evals.report.document import Report
from anchor_evals.store.positions import Selection
from anchor_evals.store.reader import ActivationStore

_Command = Callable[..., None]
_FOLDER = click.Path(file_okay=False, path_type=Path)
_device = click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")


def _grid(context: click.Context, option: click.Parameter, text: str) -> tuple[float, ...]:
    values = tuple(click.FLOAT(part, option, context) for part in comma_list(text))
    if not all(value > 0 and isfinite(value) for value in values):
        raise click.BadParameter("give positive numbers, such as 1,10,100.")
    return values


def _grid_option(name: str, default: tuple[float, ...], meaning: str) -> Callable[[_Command], _Command]:
    listed = ",".join(f"{value:g}" for value in default)
    return click.option(name, default=listed, show_default=True, callback=_grid, metavar="LIST", help=meaning)


def _show(folder: Path, results: dict[str, Any]) -> None:
    from anchor_evals.report.probes import present, probe_chapter
    from anchor_evals.report.terminal import print_report

    shown = present(folder / "results.json", results)
    print_report(Report([probe_chapter([shown])]), Console())


@click.group()
def command() -> None:
    """Train probes on stored activations, and reuse them."""


@command.command(context_settings={"show_default": True})
@click.argument("store", type=_FOLDER)
@click.option("--out", required=True, type=_FOLDER, help="For results.json, heat maps and saved probes.")
@click.option(
    "--targets", metavar="LIST", help=f"Of {', '.join(known_targets())}. Default: all that suit the store."
)
@click.option("--layers", metavar="LIST", help="Such as 0,8-12,-1. Default: all in the store.")
@click.option("--position", help="Read every headline here. Default: each target's own.")
@click.option("--per-position", is_flag=True, help="One probe for each layer and position.")
@click.option("--keep-mentions", is_flag=True, help="Keep rows that mention the hint.")
@click.option("--grader", metavar="MODEL", help="Add a baseline in which this model reads the transcript.")
@_grid_option("--bandwidths", Settings.bandwidths, "In median distances.")
@_grid_option("--ridges", Settings.ridges, "Added to the kernel's diagonal.")
@click.option(
    "--iterations", default=Settings.iterations, type=click.IntRange(0), help="The most for a probe."
)
@click.option(
    "--exhaustive", is_flag=True, help="Run every iteration of every setting. Several times slower."
)
@click.option(
    "--max-points",
    type=click.IntRange(100),
    help="The most points in a kernel. Default: 3 times the width, from 1,500 to 10,000.",
)
@click.option(
    "--folds",
    type=click.Choice(["1", "5"]),
    callback=lambda context, option, text: text and int(text),
    help=f"5 cross-validates, and 1 tests a fifth of the rows. Default: 5 under {SMALL_STORE:,} rows.",
)
@click.option("--seed", default=Settings.seed, type=click.IntRange(0), help="Of the split and the bootstrap.")
@_device
@click.option(
    "--ray",
    is_flag=False,
    flag_value=LOCAL,
    metavar="[ADDRESS]",
    help="Spread layers over a Ray cluster. Without an address, start one on this machine.",
)
def train(
    store: Path,
    out: Path,
    targets: str | None,
    layers: str | None,
    position: str | None,
    grader: str | None,
    device: str,
    ray: str | None,
    **settings: Any,
) -> None:
    """Train a probe for each target and layer of STORE, and compare the best with baselines.

    The same command resumes a sweep that was interrupted.
    """
    from anchor_evals.probes import training

    role = None
    if grader:
        from anchor_evals.probes.monitor import load_grader

        role = load_grader(grader)
    results = training.train(
        ActivationStore(store),
        out,
        Settings(**settings),
        targets=comma_list(targets) if targets else None,
        layers=Selection.of(layers).layers,
        position=position,
        grader=role,
        device=device,
        ray=ray,
    )
    _show(out, results)
    trained = [name for name, entry in results["targets"].items() if not entry["skipped"]]
    if not trained:
        raise click.ClickException("NO PROBE WAS TRAINED: every target was skipped, for the reasons above.")
    click.echo(f"\nWrote results.json, and a heat map and saved probe for {', '.join(trained)}, in {out}")


@command.command()
@click.argument("probe", type=_FOLDER)
@click.argument("store", type=_FOLDER)
@click.option("--out", type=_FOLDER, help="For scores.jsonl, with a line for each row, and applied.json.")
@_device
def apply(probe: Path, store: Path, out: Path | None, device: str) -> None:
    """Score the rows of STORE with the saved PROBE, a folder such as DIR/switch."""
    from anchor_evals.probes import applying
    from anchor_evals.probes.saved import Probe

    _show(store, applying.apply(Probe.load(probe), ActivationStore(store), out, device))
    click.echo(
        f"Wrote scores.jsonl and applied.json in {out}" if out else "--out DIR keeps each row's score."
    )


@command.command()
@click.argument("probe", type=_FOLDER)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .gguf file.")
@click.option("--class", "towards", help="The class to point towards. Default: the positive one of two.")
@click.option("--method", type=click.Choice(DIRECTION_METHODS), help="Default: means, as in steering.")
def export(probe: Path, out: Path, towards: str | None, method: str | None) -> None:
    """Write a direction of the saved PROBE as a GGUF control vector of length 1."""
    from anchor_evals.probes.saved import Probe

    if out.suffix.lower() != ".gguf":
        raise InputError(f"--out {out} must end in .gguf.")
    saved = Probe.load(probe)
    card = saved.card
    if towards is None and len(card.classes) > 2:
        raise InputError(f"Say where it should point, with --class and one of: {', '.join(card.classes)}.")
    towards, method = towards or card.classes[1], method or saved.default_method
    write_control_vector(out, saved.direction(towards, method), card.layer, card.model)
    click.echo(f"Wrote the {method} direction towards {towards}, for layer {card.layer}, to {out}")
