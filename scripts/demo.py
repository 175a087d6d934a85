"""Try the bridge with no Minecraft server and no key. See `--help`."""

import os
import sys

from environment import ROOT, run_module

os.environ["PYTHONPATH"] = str(ROOT)
run_module("scripts.demo_session", *sys.argv[1:])
