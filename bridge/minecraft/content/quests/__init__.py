"""Reads FTB Quests."""
