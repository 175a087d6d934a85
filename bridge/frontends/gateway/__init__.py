"""Serves AI in OpenAI's format, and the store, to mods and other servers over HTTP."""
