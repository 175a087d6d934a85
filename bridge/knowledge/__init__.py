"""Looks up facts for the assistant in the admin's notes and the server's own files."""
