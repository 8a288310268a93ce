"""Declared measures, and all that follows from a declaration: estimates, tests and corrections."""
