"""Run the bridge from a clone, setting itself up the first time.

    python scripts/start.py --server DIR init
    python scripts/start.py --server DIR run

It takes whatever `dbwapi` takes.
"""

import sys

from environment import run_module

run_module("bridge", *sys.argv[1:])
