"""The one path from a question to its answer. Start reading at `ask.py`."""
