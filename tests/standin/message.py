"""A chat line as a player's client shows it."""

import re
import time
from dataclasses import dataclass, field
from typing import NamedTuple

ANSI_COLORS = {
    "black": 30,
    "dark_blue": 34,
    "dark_green": 32,
    "dark_aqua": 36,
    "dark_red": 31,
    "dark_purple": 35,
    "gold": 33,
    "gray": 37,
    "dark_gray": 90,
    "blue": 94,
    "green": 92,
    "aqua": 96,
    "red": 91,
    "light_purple": 95,
    "yellow": 93,
    "white": 97,
}
_ANSI_FORMATS = {"bold": 1, "italic": 3, "underlined": 4, "strikethrough": 9}
_REPORT = re.compile(r"\S+ \S+ #[0-9a-f]{8}")
_FOLLOW_UP = re.compile(r"\S+ ")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Span(NamedTuple):
    """A run of text, with all that it inherits already applied."""

    text: str = ""
    color: str | None = None
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    strikethrough: bool = False
    obfuscated: bool = False
    click: tuple[str, str] | None = None  # The action and its value.
    hover: str | None = None  # The text of a `show_text` tooltip.
    item: str | None = None  # The id of a `show_item` tooltip.
    translate: str | None = None  # The key that the text came from.

    def ansi(self) -> str:
        codes = [code for name, code in _ANSI_FORMATS.items() if getattr(self, name)]
        if self.color in ANSI_COLORS:
            codes.append(ANSI_COLORS[self.color])
        elif self.color:
            codes += [38, 2, *bytes.fromhex(self.color[1:])]
        # A client draws control characters as boxes; a terminal would obey them.
        text = _CONTROL.sub("\ufffd", self.text)
        return f"\x1b[{';'.join(map(str, codes))}m{text}\x1b[0m" if codes else text


@dataclass(frozen=True)
class Message:
    spans: list[Span]
    received_at: float = field(default_factory=time.perf_counter)
    report_link: Span | None = None
    """The `[wrong?]` that ends an answer. It is kept out of `spans`, so that a test of what an
    answer says need not repeat it. A test of size or layout must use `whole_text`."""
    follow_up_link: Span | None = None
    """The `[reply]` after that, which is kept out of `spans` too."""

    @classmethod
    def received(cls, spans: list[Span]) -> "Message":
        """Make the message for a chat line, with the links that end an answer set apart."""
        spans, follow_up_link = _without_last_link(spans, _FOLLOW_UP)
        spans, report_link = _without_last_link(spans, _REPORT)
        return cls(spans, report_link=report_link, follow_up_link=follow_up_link)

    @property
    def closing_links(self) -> list[Span]:
        return [link for link in (self.report_link, self.follow_up_link) if link]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def whole_text(self) -> str:
        """All that the player sees, with the links that end an answer."""
        return " ".join([self.text, *(link.text for link in self.closing_links)])

    @property
    def items(self) -> list[str]:
        """The id of each item whose tooltip can be seen, in order."""
        return [span.item for span in self.spans if span.item]

    def span(self, text: str) -> Span:
        """The first span that has this text in it."""
        for span in self.spans:
            if text in span.text:
                return span
        raise AssertionError(f"No span has {text!r}: {[span.text for span in self.spans]}")

    def ansi(self) -> str:
        body = "".join(span.ansi() for span in self.spans)
        return " ".join([body, *(link.ansi() for link in self.closing_links)])

    def __repr__(self) -> str:
        return f"Message({self.text!r})"


def _without_last_link(spans: list[Span], line: re.Pattern[str]) -> tuple[list[Span], Span | None]:
    """Take off a last button whose click fills in such a line, and the space before it."""
    click = spans[-1].click if len(spans) > 1 else None
    if not (click and spans[-1].text.startswith("[") and line.fullmatch(click[1])):
        return spans, None
    *body, gap, link = spans
    if text := gap.text.removesuffix(" "):
        body.append(gap._replace(text=text))
    return body, link
