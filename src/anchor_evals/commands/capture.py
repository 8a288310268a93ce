"""anchor-evals capture"""

from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from anchor_evals.capture.replay import capture_log
from anchor_evals.core.cluster import LOCAL
from anchor_evals.core.errors import InputError
from anchor_evals.results.logs import find_logs
from anchor_evals.store.positions import SITES, Selection

_NOTES = {
    "kept": "rows were there already",
    "replaced": "rows took the place of earlier ones for the same problems",
    "retokenised": "rows had no token ids of this model in the log, and are marked `retokenised`",
    "no_reasoning": "replies have no reasoning before their answer, so each of their positions is `pre`",
    "too_long": "replies do not fit the model's context and were left out",
    "no_prompt": "replies were imported without their prompts and were left out",
    "errored": "samples ended in an error and were left out",
}


@click.command("capture")
@click.argument("log")
@click.option("--model", required=True, help="The hub id or folder of the model to read.")
@click.option(
    "--store", required=True, type=click.Path(path_type=Path), help="The folder to write or resume."
)
@click.option("--layers", help="Such as 0,8-12,-1.  [default: all]")
@click.option("--positions", help="Such as pre,first1,frac50,last2,end.  [default: fifteen]")
@click.option(
    "--site", type=click.Choice(SITES), default="block", show_default=True, help="Where in a block."
)
@click.option("--dtype", help="float32, bfloat16, float16, int8 or auto.")
@click.option("--device", help="cpu, cuda, cuda:N or mps.")
@click.option("--device-map", help="`auto` spreads a large model over several GPUs.")
@click.option("--revision", help="A branch or commit on the hub.")
@click.option("--trust-remote-code", is_flag=True, help="Run the code that comes with the model.")
@click.option("--other-model", is_flag=True, help="Allow a model that did not write the log.")
@click.option(
    "--ray",
    is_flag=False,
    flag_value=LOCAL,
    metavar="[ADDRESS]",
    help="Replay on a Ray cluster, or this machine.",
)
@click.option("--gpus-per-worker", type=click.IntRange(1), default=1, help="With --ray and --device-map.")
def command(
    log: str,
    model: str,
    store: Path,
    layers: str | None,
    positions: str | None,
    site: str,
    other_model: bool,
    ray: str | None,
    gpus_per_worker: int,
    **load_arguments: Any,
) -> None:
    """Store the activations of a local model as it reads the replies in LOG.

    LOG is a run of `hints`, `activations` or an anchoring task, with any provider. Running the
    command again resumes it.
    """
    selection = Selection.of(layers, positions, site)
    logs = find_logs([log])
    if len(logs) > 1:
        raise InputError(f"{log} holds {len(logs)} logs. Name one, such as {logs[-1]}")
    model = model.removeprefix("anchor/")
    # Ray's workers start in another folder.
    if (folder := Path(model).expanduser()).is_dir():
        model = str(folder.resolve())
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        replaying = bar.add_task("Replaying", total=None)
        counts = capture_log(
            logs[0],
            store,
            model=model,
            load_arguments=load_arguments,
            selection=selection,
            other_model=other_model,
            ray=ray,
            gpus=gpus_per_worker,
            say=lambda message: console.out(message, highlight=False),
            progress=lambda done, total: bar.update(replaying, completed=done, total=total),
        )
    if not counts["written"] + counts["kept"]:
        raise InputError(f"Nothing was stored: no reply in {log} fits the context of {model}.")
    click.echo(f"Wrote {counts['written']:,} rows to {store}")
    for name, note in _NOTES.items():
        if counts[name]:
            click.echo(f"{counts[name]:,} {note}")
