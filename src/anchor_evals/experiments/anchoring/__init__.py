"""The answer-anchoring experiment."""
