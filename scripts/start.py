"""Run the bridge from a clone, setting itself up the first time.

    python scripts/start.py --server DIR init
    python scripts/start.py --server DIR run

It takes the same commands and options as `dbwapi`.
"""

import json
import os
import sys
from pathlib import Path

from environment import run_module

# There is no `dbwapi` on PATH, so the bridge's hints name this script instead.
os.environ["DBWAPI_STARTER"] = json.dumps([sys.executable, str(Path(__file__).absolute())])
run_module("bridge", *sys.argv[1:])
