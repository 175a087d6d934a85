"""Puts what the catalog holds into words."""
