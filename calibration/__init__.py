"""Small models whose behaviour is known by construction, and a grid of what each instrument says of them.

It uses only the package's public names. docs/calibration.md describes it.
"""
