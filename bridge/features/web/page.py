"""The type that describes one page: where it is, what it shows, and what its forms do."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from bridge.features.web.forms import Form
from bridge.features.web.visit import Visit

View = Callable[[Visit], Awaitable[dict[str, Any]]]
Action = Callable[[Visit, Form], Awaitable[str | None]]
"""Runs a form's commands. It may return the address to go to, if that is not the same one."""


@dataclass(frozen=True)
class Page:
    """One page of the sidebar. Its name is also that of its template and its icon."""

    name: str
    path: str
    title: str
    view: View
    """Returns the values for the template."""
    actions: dict[str, Action] = field(default_factory=dict)

    def action(self, handler: Action) -> Action:
        """Declare what a button does. The button names the function in its field `do`."""
        self.actions[handler.__name__] = handler
        return handler


def address(path: str, **query: object) -> str:
    """Return the address of a page, with those of these values that are not empty."""
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path
