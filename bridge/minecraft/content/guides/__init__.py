"""Reads the guide books and the help text that mods and packs have."""
