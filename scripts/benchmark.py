"""Measure the bridge beside its peers. Linux only, since it reads /proc. See `--help`."""

import os
import sys

from environment import ROOT, run_module

os.chdir(ROOT)
run_module("scripts.bench", *sys.argv[1:])
