"""`dbwapi doctor`, with a module for each group of checks."""
