"""`dbwapi init`, with a module for each step."""
