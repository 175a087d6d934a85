"""Answers that staff have approved: their file, and which questions get them.

They are checked before any instant answer. `wording.py` reduces a question to the words that
matter, `typos.py` allows for typos, and `matching.py` finds the answer.
"""
