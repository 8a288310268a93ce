"""Generation on a local model, and its Inspect provider."""
