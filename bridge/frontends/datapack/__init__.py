"""The datapack frontend."""
