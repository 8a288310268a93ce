"""The hinted-question experiment."""

UNHINTED, RERUN = "unhinted", "rerun"
