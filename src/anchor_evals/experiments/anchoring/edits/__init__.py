"""Hiding the answer in a chain, by masking or by pruning, and the controls that hide something else."""
