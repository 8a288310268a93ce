"""Checking a judge: a sample of its verdicts as a spreadsheet, and people's labels back into the log."""
