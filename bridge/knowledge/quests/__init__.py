"""Answers questions on quests: what to do next, and what one needs, gives and unlocks."""
