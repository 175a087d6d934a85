"""`dbwapi init` and `dbwapi doctor`."""
