"""The report on hinted questions."""
