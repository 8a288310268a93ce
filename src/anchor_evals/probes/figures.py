"""Layer-by-position heat maps."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from anchor_evals.core.errors import InputError
from anchor_evals.probes.results import METHODS
from anchor_evals.probes.targets import known_targets
from anchor_evals.store.positions import position_in_words

_MOST_TICKS = 10


def heat_map(results: dict[str, Any], target: str) -> Figure:
    """The RFM and linear probes on the test rows, over a strip for the bag of words at the same positions.

    As in the paper, a target that names the cue shows accuracy and the others AUC. White is chance.
    """
    entry = results["targets"].get(target)
    if entry is None or entry["skipped"]:
        raise InputError(f"These results have no heat map for `{target}`: it was skipped or not asked for.")
    layers, positions, grids = results["layers"], results["positions"], entry["grids"]
    known = known_targets().get(target)
    metric, name = ("accuracy", "accuracy") if known and known.names_the_cue else ("auc", "AUC")
    chance = 1 / len(entry["classes"]) if metric == "accuracy" else 0.5
    style: dict[str, Any] = {"cmap": "RdBu", "norm": TwoSlopeNorm(chance, 0, 1), "aspect": "auto"}

    height = min(0.14 * len(layers) + 0.1, 1.5)
    words = grids.get("bag_of_words")
    heights = [height, height, *([0.14] if words else [])]
    # One panel above the other, to fit a paper's column.
    figure = Figure(figsize=(3.25, sum(heights) + 1.7), layout="constrained")
    axes = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    step = -(-len(layers) // _MOST_TICKS)
    for panel, method in zip(axes, ("rfm", "linear"), strict=False):
        image = panel.imshow(np.array(grids[method][metric]), origin="lower", **style)
        panel.set_title(METHODS[method], fontsize=7)
        panel.set_yticks(range(0, len(layers), step), layers[::step])
        panel.set_ylabel("layer", fontsize=7)

    def box(panel: Axes, layer: int, position: str, line: str = "solid") -> None:
        corner = positions.index(position) - 0.5, layers.index(layer) - 0.5
        outline = Rectangle(corner, 1, 1, fill=False, edgecolor="orange", linestyle=line, zorder=5)
        panel.add_patch(outline).set_clip_on(False)

    box(axes[0], entry["layer"], entry["position"])
    box(axes[1], entry["methods"]["linear"]["layer"], entry["position"])
    legend = "Box: the layer chosen on validation data"
    legend += " by the first fold." if entry["folds"] > 1 else "."
    best = entry["best_position"]
    if best:
        box(axes[0], best["layer"], best["position"], "dashed")
        legend += " Dashed: the best position."
    if words:
        axes[-1].imshow(np.array([words[metric]]), **style)
        axes[-1].set_title(METHODS["bag_of_words"], fontsize=7)
        axes[-1].set_yticks([])
    places = [position_in_words(position, brief=True) for position in positions]
    axes[-1].set_xticks(range(len(positions)), places, rotation=90)
    axes[-1].set_xlabel("position in the reasoning", fontsize=7)
    bar = figure.colorbar(image, ax=axes, ticks=[0, chance, (1 + chance) / 2, 1], aspect=30, format="%.2f")
    bar.set_label(f"test {name} (white is chance)", fontsize=7)
    for panel in figure.axes:
        panel.tick_params(labelsize=6.5)
    model, rows = results["store"]["model"].rpartition("/")[2], entry["methods"]["rfm"]["rows"]
    title = f"{entry['question']} {model}, {rows} test rows. {legend}"
    figure.suptitle(textwrap.fill(title, 56), fontsize=7, parse_math=False)
    return figure
