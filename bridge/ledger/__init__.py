"""Counts who has spent what on which model, and enforces every limit on that."""
