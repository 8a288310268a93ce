"""Replies that were made elsewhere, as Inspect logs."""
