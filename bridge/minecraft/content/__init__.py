"""Reads what a server's jars, packs and guide files say. None of them is trusted."""
