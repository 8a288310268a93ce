"""Asking models: branches, replies, final answers, roles and verdicts."""
