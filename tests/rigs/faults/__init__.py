"""The runs of `scripts/faults.py`. Each has a `run(trial)` that returns its counts or raises."""
