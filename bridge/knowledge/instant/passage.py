"""Makes cards of what people wrote: an approved answer, or a passage when no model can answer."""

from collections.abc import Sequence

from bridge.common.i18n import _
from bridge.knowledge.approved.file import SOURCE, ApprovedAnswer
from bridge.knowledge.cards.card import Card
from bridge.knowledge.guide_terms import GuideTerms
from bridge.knowledge.passages import Passage
from bridge.text.markdown import Markdown
from bridge.text.spans import faint, styled

_LEAST_SHARE = 1 / 3


def approved_card(approved: ApprovedAnswer) -> Card:
    """Return an approved answer as a card. Its mark is among the links, and so not in its text."""
    return Card([[*Markdown(approved.answer)]], links=[faint(_(SOURCE))])


def passage_card(question: str, passages: Sequence[Passage]) -> Card | None:
    """Return a card with the passage that has the most of the question's words, if it has enough.

    Of equal passages the first wins, so put the search's best first.
    """
    terms = GuideTerms()
    topic = set(terms.topic(question))

    def share(passage: Passage) -> float:
        return len(topic.intersection(terms.of(_with_headings(passage)))) / len(topic)

    best = max(passages, key=share, default=None) if topic else None
    if not best or share(best) < _LEAST_SHARE:
        return None
    heading = styled(
        "The AI cannot answer now, but this text from {source} may help:", source=best.source
    )
    return Card([[*heading], [*Markdown(best.text)]])


def mentioning(name: str, passages: Sequence[Passage]) -> list[Passage]:
    """Return the passages that have every word of a name."""
    terms = GuideTerms()
    wanted = set(terms.of(name))
    return [one for one in passages if wanted and wanted <= set(terms.of(_with_headings(one)))]


def _with_headings(passage: Passage) -> str:
    return " ".join([*passage.headings, passage.text])
