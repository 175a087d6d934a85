"""Put the bridge through kills, full disks and worse, and count what is lost. See `--help`."""

from environment import run_rig

run_rig("faults")
