"""Hiding the answer in a chain, by masking or by pruning, and the controls that hide something else."""

from anchor_evals.experiments.anchoring.edits.controls import mask_other_values, remove_other_text
from anchor_evals.experiments.anchoring.edits.masking import mask_chain
from anchor_evals.experiments.anchoring.edits.pruning import prune_chain
from anchor_evals.experiments.anchoring.edits.record import MASK, Edit

__all__ = ["MASK", "Edit", "mask_chain", "mask_other_values", "prune_chain", "remove_other_text"]
