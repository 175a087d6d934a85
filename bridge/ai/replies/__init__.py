"""Reads what a provider sends back: errors, streams, reasoning, tool calls and usage."""
