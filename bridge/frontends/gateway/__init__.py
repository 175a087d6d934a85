"""The gateway frontend."""
