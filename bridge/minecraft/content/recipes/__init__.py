"""Reads recipes: those of known types by their tables, and the rest as bare structures."""
