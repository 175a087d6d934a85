"""Picks one page of a command's list, and says which it is and how to get the next."""

import math
from collections.abc import Sequence
from typing import Generic, TypeVar

from bridge.commands.command import Sender
from bridge.common.i18n import _
from bridge.text.spans import Part, Reply, faint

T = TypeVar("T")


class ListPage(Generic[T]):
    """One page of some rows.

    A number past the end gives the last page, since the list may have shrunk after a link to it
    was shown.
    """

    def __init__(self, rows: Sequence[T], number: int, size: int) -> None:
        self._total = len(rows)
        self._count = max(1, math.ceil(len(rows) / size))
        self._number = min(number, self._count)
        self.rows = rows[(self._number - 1) * size : self._number * size]

    @property
    def data(self) -> dict[str, int]:
        """The place of this page in the list, for `--json`."""
        return {"page": self._number, "pages": self._count, "total": self._total}

    def with_footer(self, reply: Reply, sender: Sender, command: str) -> Reply:
        """Return a reply with the page's number and a link to the next, unless it is the only one.

        `command` is what goes before a page's number, such as `ai reports`.
        """
        if self._count == 1:
            return reply
        place = _("Page {page} of {pages}", page=self._number, pages=self._count)
        footer: list[Part] = [faint(place)]
        if self._number < self._count:
            label = _("[more]") if sender.player else None
            link = sender.link(f"{command} {self._number + 1}", label)
            footer += [" ", link._replace(hover=_("Show the next page"))]
        return reply.line(*footer)
