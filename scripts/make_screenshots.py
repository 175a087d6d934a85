"""Rewrite docs/overview.png from the real page, with made-up data. It needs Chromium."""

from environment import run_rig

run_rig("screenshots")
