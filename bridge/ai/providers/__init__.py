"""Writes a request in the form that a provider accepts, and sends it over HTTP."""
