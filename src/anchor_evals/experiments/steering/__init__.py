"""From a probe to a cause: push along its direction, or remove it, beside controls."""
