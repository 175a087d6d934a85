"""Picks the words of a question or a title that can say which page of a guide is meant."""

import re
from collections.abc import Iterator

from bridge.knowledge.terms import Terms
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN

_SCRIPTS = {
    RUSSIAN: re.compile("[а-яё]", re.IGNORECASE),
    JAPANESE: re.compile("[\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f]"),
}
# These words shape a question, and the page that answers it need not have them.
_FILLER = """
    able actually again always another anybody anymore anyway around because before being best bit
    bro btw cannot come create didn didnt doesnt doing done dude else even ever every everyone
    exactly explain find gave getting give goes going gonna good gotta guy happen he help her him
    his idk isnt ive keep kind let like look lot made making maybe mean might mod more most
    must new now obtain once only other out own possible properly purpose put really recipe said say
    see set setup she show somebody someone something start still stuff such supposed sure take
    these thing think those too try ur use used useful using very wanna way well were while won wont
    work yeah yes yet
    взять вообще делать делает дела использовать использование найти настроить нужен нужна очень
    получить пользоваться работать работает работают рецепт сделать скрафтить такое
    使 方 作 教 何 仕組 方法 入手 用途 レシピ
"""
# These words do say what is asked, but any talk has them, so they do not point to a mod.
_EVERYDAY = """
    admin afternoon alone amazing animal answer armor awesome bad ban base beat beautiful bed big
    biome block boring boss bot break bring brother build buy bye call care chat chunk claim color
    colour cool craft crazy cute damage day dead die died dimension dinner drop dumb easy eat
    enchant evening experience fake family farm fast favorite favourite feel fine first food free
    friend fun funny game glad great grow happy hard hate head health height home hope hot house
    hungry idea inventory item joke kill lag land last late later learn leave level life little live
    long lose lost love luck lunch man mine mob money monster morning move name need never next nice
    night noob old online op open ore owner people perfect person pet ping place play player portal
    pretty problem question quick rank ready real right rule run sad school secret server sick
    simple sleep slow small smart song sorry spawn speak speed staff stay stop story strong stupid
    sweet talk tame time tired today tomorrow tonight tool town tree true turn useless wait weapon
    weather week weird welcome win wish word world wow wrong year yesterday
    админ вечер время день добрый друг игра игрок лучший мир ночь плохо погода пока сервер спасибо
    утро хорошо
"""
# A page says "Trades" where a player asks what someone sells. These are stems.
_SYNONYMS = {"sell": "trade", "buy": "trade"}


class GuideTerms(Terms):
    """Splits text into terms, and knows which of them say little."""

    def __init__(self) -> None:
        super().__init__()
        self.filler = frozenset(self.of(_FILLER))
        """The terms that shape a question, but say nothing of its topic."""
        self.everyday = frozenset(self.of(_EVERYDAY))
        """The terms that are as likely in small talk as in a question about a mod."""

    def of(self, text: str) -> Iterator[str]:
        """Yield the text's search terms, with one term for words that mean the same."""
        return (_SYNONYMS.get(term, term) for term in super().of(text))

    def topic(self, text: str) -> list[str]:
        """Return the different terms of a question or a name that say what it is about."""
        return [term for term in dict.fromkeys(self.of(text)) if term not in self.filler]


def language_of(text: str, least_share: float = 0) -> str:
    """Return Russian or Japanese if more than a share of the text is in that script, or English."""
    counts = {language: len(script.findall(text)) for language, script in _SCRIPTS.items()}
    language = max(counts, key=counts.__getitem__)
    return language if counts[language] > least_share * len(text) else ENGLISH
