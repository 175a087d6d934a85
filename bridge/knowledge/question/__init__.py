"""Understands a question: what it asks for, and which things it is about.

`understanding.py` is the entry, and returns a `model.Question`. It has `words.py` split the text,
`mods.py` find the mods that it names, and `matching.py` find the things.
"""
