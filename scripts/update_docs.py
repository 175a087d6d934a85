"""Rewrite the parts of the manual that are generated from the code."""

from environment import run_rig

run_rig("manual")
