"""The API that plugins are given, and their loading."""
