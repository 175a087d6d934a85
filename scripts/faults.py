"""Put the bridge through kills, full disks and worse, and count what is lost. See `--help`."""

import os
import sys

from environment import ROOT, run_module

os.environ["PYTHONPATH"] = str(ROOT)
run_module("scripts.fault_runs", *sys.argv[1:])
