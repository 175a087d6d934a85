"""A stand-in Minecraft Java server: a folder, a log, RCON, and players that a test drives.

It shares no code with the bridge, so that one misreading of Minecraft cannot pass on both sides.
"""

from .entity import Entity
from .items import Item
from .message import Message, Span
from .player import Player
from .rcon import Fault
from .server import Server

__all__ = ["Entity", "Fault", "Item", "Message", "Player", "Server", "Span"]
