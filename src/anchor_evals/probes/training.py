"""From a store to `results.json`, heat maps and a saved probe for each target."""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.core.files import replacing
from anchor_evals.core.formats import RELEASE
from anchor_evals.probes.design import Settings, plan
from anchor_evals.probes.devices import get_device
from anchor_evals.probes.figures import heat_map
from anchor_evals.probes.findings import TestedSweep
from anchor_evals.probes.layer import LayerFitter
from anchor_evals.probes.results import RESULTS_FORMAT, describe_store, write_json
from anchor_evals.probes.splits import question_groups
from anchor_evals.probes.sweep import open_checkpoints, sweep
from anchor_evals.probes.targets import select_targets
from anchor_evals.store.reader import ActivationStore

if TYPE_CHECKING:
    from anchor_evals.asking.roles import Role


def train(
    store: ActivationStore,
    out: Path,
    settings: Settings,
    *,
    targets: list[str] | None = None,
    layers: Sequence[int] | None = None,
    position: str | None = None,
    grader: "Role | None" = None,
    device: str = "cpu",
    ray: str | None = None,
) -> dict[str, Any]:
    """Sweep the layers, write everything to `out`, and return what `results.json` holds."""
    # Copied before the rows' text is loaded, which workers have no use for.
    fitter = LayerFitter(copy(store), settings, device)
    if not len(store):
        raise InputError(f"{store.path} holds no rows. Fill it with the `activations` task first.")
    chosen = select_targets(targets, store.manifest.experiment)
    from_the_end = dict(enumerate(store.layers, -len(store.layers)))
    layers = sorted({from_the_end.get(layer, layer) for layer in layers or store.layers})
    for layer in layers:
        store.read(layer=layer, position=position or store.positions[0], rows=[])
    get_device(device)
    if ray:
        require_extra("ray", "--ray")

    groups, designs, entries = question_groups(store.rows), [], {}
    for target in chosen:
        design, entry = plan(target, store.rows, groups, position or target.position, settings)
        entries[target.name] = entry
        if design and design.position not in store.positions:
            entry["skipped"] = (
                f"Its headline position is {design.position}, which this store lacks. Capture it, or name "
                f"one of {', '.join(store.positions)} with --position."
            )
        elif design:
            designs.append(design)

    results = {
        "format": RESULTS_FORMAT,
        "package_version": RELEASE,
        "store": describe_store(store),
        "settings": asdict(settings) | {"max_points": settings.kernel_size(store.manifest.width)},
        "layers": layers,
        "positions": store.positions,
        "targets": entries,
    }
    console = Console(stderr=True)
    with open_checkpoints(out, store, settings) as checkpoints:
        swept = sweep(fitter, designs, layers, checkpoints, ray, console)
        for design in designs:
            with console.status(f"Baselines for {design.target}"):
                findings = TestedSweep(
                    fitter, design, swept.pop(design.target), store.rows.iloc[design.rows], grader
                )
                entry, found, probe = entries[design.target], findings.entry(), findings.probe()
            probe.save(out / design.target)
            chose = probe.card.model_dump(include={"bandwidth", "ridge", "iteration", "threshold"})
            chose["kernel_points"] = len(probe.machine.centers)
            entry |= chose | found | {"notes": entry["notes"] + found["notes"]}
        write_json(out / "results.json", results)
        for design in designs:
            with replacing(out / f"{design.target}.png") as partial:
                heat_map(results, design.target).savefig(partial, format="png", dpi=150)
    return results
