"""Plain text: its sentences, and the thinking in a reply."""
