"""`dbwapi init`, `doctor` and `uninstall`."""
