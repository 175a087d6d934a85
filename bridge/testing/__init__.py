"""Tests a plugin with no server and no API key. See docs/reference/plugin-api.md."""

from bridge.testing.mock_server import MockServer

__all__ = ["MockServer"]
