"""The tests of a model's own chain: cut it, corrupt it, reword it, and let the model go on."""

CHAIN, UNCUED, RESAMPLE = "chain", "uncued", "resample"
