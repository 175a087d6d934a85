"""Tests a plugin with no server and no key. See docs/plugins.md."""

from bridge.testing.mock_server import MockServer

__all__ = ["MockServer"]
