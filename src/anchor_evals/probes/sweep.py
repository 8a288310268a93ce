"""Fitting every layer that is not on disk yet, here or on a Ray cluster, and choosing among them."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from anchor_evals.core.cluster import ray_map
from anchor_evals.probes.checkpoints import Checkpoints
from anchor_evals.probes.design import Design
from anchor_evals.probes.layer import LayerFitter, LayerResult
from anchor_evals.probes.metrics import auc, squared_error


def validation_merit(
    result: LayerResult, design: Design, positions: list[str], method: str = "rfm"
) -> tuple[float, float, int]:
    """What layers are ranked by, at the headline position. Where AUCs tie, squared error decides."""
    labels = design.labels_of("validation")
    scores = result.scores[f"{method}/validation"][positions.index(design.position)]
    return auc(labels, scores), -squared_error(labels, scores), -result.layer


def sweep(
    fitter: LayerFitter,
    designs: Sequence[Design],
    layers: Sequence[int],
    checkpoints: Checkpoints,
    ray: str | None,
    console: Console,
) -> dict[str, tuple[list[LayerResult], LayerResult]]:
    """For each target, its results in the order of `layers`, and the best one with its probe."""
    by_name = {design.target: design for design in designs}
    results: dict[tuple[str, int], LayerResult] = {}
    best: dict[str, LayerResult] = {}

    def keep(result: LayerResult) -> None:
        # A probe can take hundreds of megabytes, so only the best layer's is held.
        results[result.target, result.layer] = LayerResult(result.target, result.layer, result.scores)
        best[result.target] = max(
            best.get(result.target, result),
            result,
            key=lambda each: validation_merit(each, by_name[result.target], fitter.store.positions),
        )

    jobs = []
    for layer in layers:
        found = [checkpoints.read(design.target, layer) for design in designs]
        for result in filter(None, found):
            keep(result)
        if missing := [design for design, result in zip(designs, found, strict=True) if result is None]:
            jobs.append((layer, missing))
    done = len(layers) - len(jobs)
    if done and designs:
        console.print(f"Resuming: {done} of {len(layers)} layers are done.")

    if jobs:
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
            bar = progress.add_task("Layers", total=len(layers), completed=done)
            on_gpu = int(fitter.device != "cpu")
            for finished in ray_map(fitter, jobs, ray, gpus=on_gpu) if ray else map(fitter, jobs):
                for result in finished:
                    checkpoints.write(result)
                    keep(result)
                progress.advance(bar)

    for name, winner in best.items():
        if winner.fitted is None:
            (best[name],) = fitter((winner.layer, [by_name[name]]))
            results[name, winner.layer] = best[name]
    return {name: ([results[name, layer] for layer in layers], best[name]) for name in by_name}
