"""Measure the bridge beside its peers. Linux only, since it reads /proc. See `--help`."""

from environment import run_rig

run_rig("bench")
