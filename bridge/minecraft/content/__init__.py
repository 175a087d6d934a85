"""Reads what a server's jars, packs and guide files say. None of them is trusted.

`reader.py` merges the jars and packs as the game does. `recipes/`, `scripts/`, `origins/`,
`guides/` and `quests/` each turn some of the files into typed values.
"""
