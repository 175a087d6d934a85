"""Who spent what, on which model, and every limit on it."""
