"""Picks one page of a command's list, and adds the link to the next."""

import math
from collections.abc import Sequence
from typing import Generic, TypeVar

from bridge.commands.command import Sender
from bridge.text.spans import Reply, styled

T = TypeVar("T")


class ListPage(Generic[T]):
    """One page of some rows. A number past the end gives the last page."""

    def __init__(self, rows: Sequence[T], number: int, size: int) -> None:
        self._total = len(rows)
        self._count = max(1, math.ceil(len(rows) / size))
        self._number = min(number, self._count)
        self.rows = rows[(self._number - 1) * size : self._number * size]

    @property
    def data(self) -> dict[str, int]:
        """The place of this page in the list, for `--json`."""
        return {"page": self._number, "pages": self._count, "total": self._total}

    def with_link(self, reply: Reply, sender: Sender, words: str) -> Reply:
        """Return a reply with the command for the next page under it, if there is one."""
        if self._number == self._count:
            return reply
        link = sender.link(f"{words} {self._number + 1}")
        return reply.line(styled("For more, send {command}", command=link))
