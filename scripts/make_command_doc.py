"""Rewrite the table in docs/commands.md from the command tree."""

from environment import run_rig

run_rig("command_table")
