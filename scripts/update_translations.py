"""Bring each file in bridge/locales/ up to date with the messages, or start one: give its code."""

from environment import run_rig

run_rig("translations")
