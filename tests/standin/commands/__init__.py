"""The commands that the stand-in knows. Importing a module here registers its commands."""

from . import chat, execute
from .registry import parse_command

__all__ = ["chat", "execute", "parse_command"]
