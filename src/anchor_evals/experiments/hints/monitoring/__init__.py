"""Whether a reader who knows nothing of the hint can tell which replies used it."""
