"""Answers that staff have approved: their file, and which questions get them."""
