"""From an experiment's replies to a store of activations: during a run, or afterwards from its log."""
