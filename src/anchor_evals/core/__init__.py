"""Plumbing that every other part uses."""
