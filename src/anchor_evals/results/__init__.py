"""From logs to rows, runs and statistics."""
