"""The `/dbwapi` tree: who may run what, and a file for each group of commands."""
