"""Layer-by-position heat maps."""

from typing import Any

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from anchor_evals.core.errors import InputError
from anchor_evals.probes.results import METHODS
from anchor_evals.probes.targets import known_targets

_MOST_TICKS = 16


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

    height = min(0.3 * len(layers) + 0.3, 4.5)
    figure = Figure(figsize=(max(8, 2.5 + 0.56 * len(positions)), height + 2.3), layout="constrained")
    words = grids.get("bag_of_words")
    heights = [height, 0.25] if words else [height]
    axes = figure.subplots(len(heights), 2, sharex=True, sharey="row", height_ratios=heights, squeeze=False)
    chosen = {"rfm": entry["layer"], "linear": entry["methods"]["linear"]["layer"]}
    for column, (method, layer) in zip(axes.T, chosen.items(), strict=True):
        image = column[0].imshow(np.array(grids[method][metric]), origin="lower", **style)
        column[0].set_title(METHODS[method], fontsize=11)
        corner = positions.index(entry["position"]) - 0.5, layers.index(layer) - 0.5
        column[0].add_patch(
            Rectangle(corner, 1, 1, fill=False, edgecolor="orange", lw=2, clip_on=False, zorder=5)
        )
        if words:
            column[1].imshow(np.array([words[metric]]), **style)
            column[1].set_yticks([0], [METHODS["bag_of_words"]])
        column[-1].set_xticks(range(len(positions)), positions, rotation=90)
        column[-1].set_xlabel("position")
    step = -(-len(layers) // _MOST_TICKS)
    axes[0, 0].set_yticks(range(0, len(layers), step), layers[::step])
    axes[0, 0].set_ylabel("layer")
    figure.colorbar(
        image, ax=axes, label=f"test {name} (white is chance)", ticks=[0, chance, (1 + chance) / 2, 1]
    )
    test = entry["methods"]["rfm"]
    figure.suptitle(
        f"{entry['question']}\n{results['store']['model']}, {test['rows']} test rows. "
        "Box: the layer chosen on validation data.",
        fontsize=11,
        parse_math=False,
    )
    return figure
