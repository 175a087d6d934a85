"""Works out which of the passages that were sent an answer rests on."""

import re
from collections.abc import Iterable

from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms

MOST_SOURCES = 3
"""Limit: The sources that are named under an answer. The likeliest ones are named."""

_ANSWER_SAMPLE_LENGTH = 2000
_PLENTY_OF_KEYWORDS = 8
# Numbers and commands stay the same when an answer translates its source.
_NUMBER_OR_COMMAND = re.compile(r"(?<![a-zA-Z\d])\d(?:[\d.,]*\d)?|(?<![\w/])/[a-z]+")
# Any answer on the game may have these stems, so to share one shows nothing.
_EVERYDAY_TERMS = frozenset(
    """
    right left click press hold type use give take keep put one two block item player yes until
    each everi onli other same around more off out like
    """.split()  # noqa: SIM905
)


def cited_sources(question: str, answer: str, passages: Iterable[Passage]) -> list[str]:
    """Return the names of the sources that the answer seems to rest on, best first.

    A passage counts if the answer repeats enough of its keywords, apart from the question's.
    """
    terms = Terms()
    in_question = _keywords(terms, question)
    new_in_answer = _keywords(terms, answer[:_ANSWER_SAMPLE_LENGTH]) - in_question
    scores: dict[str, int] = {}
    for passage in passages:
        repeated = new_in_answer & _keywords(terms, passage.text)
        asked = in_question & _keywords(terms, " ".join([*passage.headings, passage.text]))
        if _is_enough(repeated, len(new_in_answer), is_on_topic=bool(asked)):
            score = sum(map(_weight, repeated)) + len(asked)
            scores[passage.source] = max(score, scores.get(passage.source, 0))
    best = sorted(scores, key=lambda source: -scores[source])[:MOST_SOURCES]
    # A source needs two thirds of the top score.
    return [source for source in best if scores[source] * 3 >= scores[best[0]] * 2]


def _is_enough(repeated: set[str], keywords_in_answer: int, *, is_on_topic: bool) -> bool:
    """Return True if an answer has too much in common with a passage for that to be chance.

    One word never is, unless the answer has hardly another. A passage that has none of the
    question's words must share more.
    """
    weight = sum(map(_weight, repeated))
    if weight < 2:
        return weight == 1 and keywords_in_answer <= (2 if is_on_topic else 1)
    share = weight / keywords_in_answer
    return weight >= _PLENTY_OF_KEYWORDS or share >= (1 / 4 if is_on_topic else 1 / 2)


def _weight(keyword: str) -> int:
    """Return how much a shared keyword shows. A command or a long number is seldom chance."""
    if keyword.startswith("/"):
        return 4
    return 2 if keyword[0].isdigit() and len(keyword) > 1 else 1


def _keywords(terms: Terms, text: str) -> set[str]:
    """Return the text's search terms, numbers and commands, without the everyday words."""
    words = {term for term in terms.of(text) if not term.isdigit()}
    return words.union(_NUMBER_OR_COMMAND.findall(text)) - _EVERYDAY_TERMS
