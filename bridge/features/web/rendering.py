"""Fills in the templates. Every value is escaped, and has its secrets masked.

The templates have no script, so that the page's security policy can forbid every script.
"""

import functools
from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from bridge.common.i18n import _, duration, language, language_names, languages, ngettext
from bridge.common.version import VERSION
from bridge.features.web import hints, stand_ins
from bridge.features.web.page import Page, address
from bridge.features.web.pages import PAGES
from bridge.features.web.visit import Visit
from bridge.text.spans import dollars, safe_to_show


class Renderer:
    """The compiled templates."""

    def __init__(self) -> None:
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            auto_reload=False,
            finalize=_made_safe,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals |= {
            "_": _,
            "ngettext": ngettext,
            "address": address,
            "language": language,
            "languages": {code: language_names(code)[0] for code in languages()},
            "pages": PAGES,
            "version": VERSION,
            "zip": zip,
        }
        self._templates.filters |= {
            "dollars": dollars,
            "duration": duration,
            "editable": _editable,
            "moment": _moment,
            "number": _number,
            "percent": _percent,
            "shown_replies": hints.shown_replies,
            "linked": hints.link_commands,
            "seconds": _seconds,
        }
        self._templates.tests["partly_hidden"] = stand_ins.is_hiding
        for name in self._templates.list_templates():
            self._templates.get_template(name)

    def page(self, page: Page, values: dict[str, Any], visit: Visit, form_token: str) -> str:
        """Return the HTML of a page."""
        return self._templates.get_template(f"{page.name}.html").render(
            values,
            page=page,
            outcome=visit.outcome,
            has_failed=visit.has_failed,
            token=escape(form_token),  # Escaped here, it is not searched for keys in every form.
        )

    def notice(self, message: str, *, can_go_on: bool) -> str:
        """Return the HTML of a page that has only a message."""
        template = self._templates.get_template("notice.html")
        return template.render(message=_(message), can_go_on=can_go_on)


@functools.cache
def renderer() -> Renderer:
    """Return the templates, which are compiled only when the page is first opened."""
    return Renderer()


def _made_safe(value: object) -> object:
    """Remove secrets and control codes from any text that a template shows."""
    if value is None:
        return ""
    return safe_to_show(value) if type(value) is str else value


def _editable(text: object) -> Markup:
    """Escape a field's text. Nothing is tidied or lost, since it will be saved again."""
    return escape(stand_ins.hide(str(text)))


def _number(count: float) -> str:
    """Format a whole number, with the language's mark between thousands."""
    # NOTE: Leave out ":," if a comma does not part thousands in this language.
    return _("{count:,}", count=round(count))


def _percent(share: float) -> str:
    """Format a share from 0 to 1. A small one keeps a decimal, so that it does not show as 0%."""
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _seconds(seconds: float) -> str:
    """Format a short wait."""
    return _("{seconds} s", seconds=f"{seconds:.1f}" if seconds >= 1 else f"{seconds:.2f}")


def _moment(unix_seconds: float) -> str:
    """Format a time on the bridge's clock."""
    return f"{datetime.fromtimestamp(unix_seconds):%Y-%m-%d %H:%M}"
