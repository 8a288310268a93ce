"""The report on answer anchoring."""
