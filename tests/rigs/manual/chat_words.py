"""The table of the words that players type after a prefix, from `Keyword` and its translations."""

from bridge.common.i18n import language_names, languages, spellings
from bridge.conversations.keywords import Keyword
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs


def render() -> str:
    meanings = attribute_docs(Keyword)
    rows = [
        (*(_ways_to_type(keyword, code) for code in languages()), meanings[keyword.name])
        for keyword in Keyword
    ]
    return table((*(language_names(code)[0] for code in languages()), "What it does"), rows)


def _ways_to_type(keyword: Keyword, code: str) -> str:
    return ", ".join(f"`{word}`" for word in spellings(keyword, code))
