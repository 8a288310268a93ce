"""The hard bundled set: familiar problems, each with a small edit that forces a long, exact calculation."""
