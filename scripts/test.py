"""Run the tests, setting itself up the first time. Any arguments go to pytest."""

import os
import sys

from environment import ROOT, run_module

os.chdir(ROOT)
run_module("pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:], extras="test,lint")
