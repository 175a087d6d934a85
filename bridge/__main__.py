"""Runs the `dbwapi` program as `python -m bridge`."""

from bridge.cli import main

main()
