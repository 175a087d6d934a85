"""The card, which is an answer from the server's files, and the helpers that lay out its lines.

The manual calls a card an instant answer. A card is in the player's language, or in Russian or
Japanese if the question is. A recipe's notes, most conditions of loot, and a few names stay in
English.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bridge.common.i18n import _, ngettext
from bridge.text.spans import Span, faint, text_of

Line = list[Span]


@dataclass
class Card:
    """An answer that no model wrote.

    Show its `body` and then its `link_line`. Its `text` is the body as plain text.

    Example:
        if card := answer.card: await chat.reply(*card.body, *card.link_line)
    """

    lines: list[Line]
    links: list[Span] = field(default_factory=list)
    """Buttons that ask for more on the same thing."""
    is_enough: bool = True
    """Whether it surely answers the question. If not, a model is asked where there is one."""
    asks_back: bool = False
    """Whether it asks the player what they mean, which is of no use to anyone else."""

    @property
    def body(self) -> list[Span]:
        """The lines, without the links."""
        return joined(self.lines, Span("\n"))

    @property
    def text(self) -> str:
        """The lines as plain text."""
        return text_of(self.body)

    @property
    def link_line(self) -> list[Span]:
        """The links, as a line to put after the body."""
        return (
            [Span("\n"), *joined(([link] for link in self.links), Span(" "))] if self.links else []
        )


def joined(parts: Iterable[Sequence[Span]], separator: Span) -> Line:
    """Return the parts in a row, with a separator between each two."""
    return [span for part in parts for span in (separator, *part)][1:]


def listed(parts: Sequence[Sequence[Span]], total: int = 0) -> Line:
    """Return the parts with commas between them. If the `total` is more, the rest are counted."""
    line = joined(parts, faint(", "))
    return [*line, Span(" "), _and_more(total - len(parts))] if total > len(parts) else line


def bulleted(lines: Sequence[Line], total: int = 0) -> list[Line]:
    """Return the lines with a dash before each. If the `total` is more, the rest are counted."""
    shown = [[faint("- "), *line] for line in lines]
    return [*shown, [_and_more(total - len(lines))]] if total > len(lines) else shown


def _and_more(count: int) -> Span:
    """Return the words that count what a list leaves out."""
    return faint(ngettext("and {count} more", "and {count} more", count))


def more_on_hover(text: str) -> Line:
    """Return a mark to put at a line's end, which shows some text on hover."""
    return [Span(" "), Span("[i]", "gray", hover=text)]


def remark(message: str) -> Line:
    """Return a translated line of less importance."""
    return [faint(_(message))]


def warning(message: str) -> Line:
    """Return a translated line on why a card may be wrong."""
    return [Span(_(message), "gold")]
