"""The experiments, each with its branches, scores, columns and findings."""
