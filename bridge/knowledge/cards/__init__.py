"""Draws what the catalog knows as cards for chat. `describe/` writes the same for a model."""
