"""The activation store on disk. It needs neither Inspect nor torch."""
