"""Answers from the server's files with no model: look-ups, and the closest passage."""
