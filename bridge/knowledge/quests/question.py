"""Tells whether a question is about quests, from its words in English, Russian and Japanese."""

import re
from typing import NamedTuple

from bridge.knowledge.guide_terms import language_of
from bridge.knowledge.terms import Terms, folded

_LONGEST_QUEST_QUESTION = 300
"""Limit: The characters of a question that are checked for words about quests. The rest are
ignored.
"""

_QUEST = re.compile(r"\bquest(s|lines?|book)?\b|\b(квест|задани)\w*|クエスト")
_NEXT = re.compile(
    r"\b(what|where)('?s| is| to| now| do| should| can| comes| i| we| go| work on)* (next|now)\b"
    r"|\bnext (quest|step|goal)|\bquests?\b.{0,30}\b(next|now)\b"
    r"|\bwhat (should|do|can) (i|we) do\W*$|\b(where|how) (do|should) (i|we) (start|begin)\W*$"
    r"|\bчто( же| мне| нам| делать)* (дальше|теперь)|\bчем( мне| нам)? заняться|\bс чего начать"
    r"|\bчто( мне| нам)? делать\W*$|\bследующ\w+ (квест|задани|шаг)"
    r"|\b(квест|задани).{0,30}\b(дальше|сейчас|теперь|следующ)"
    r"|(次|つぎ|今)[はに]?、?(何|なに|どう|どの|どれ)|(次|つぎ)は\W*$|(次|つぎ)のクエスト"
    r"|^(何|なに)を?(すれば|したら|やれば)"
)
# With the word "quest", these ask about the book as a whole.
_OVERVIEW = re.compile(
    r"\b(what|which|any|my|our|many|list|available|open)( \w+)? quests\b|\bprogress\b"
    r"|\b(what|which) quest\b|\b(как[ио][ейя]|мои|наши|сколько|доступн\w+)\b|прогресс"
    r"|どの|どんな|進捗|進行|おすすめ|できる|いくつ"
)
_ORDER = re.compile(
    r"\b(unlock\w*|leads? to|depends? on|prerequisites?|comes? (after|before))\b"
    r"|\b(открывает|откроет)(ся)?\b|\bразблокир\w*|\bидет после|解放|解除|アンロック|前提"
)
_OTHER_PLAYER = re.compile(r"\b(his|her|their|they|he|she|его|ее|их|он|она|они)\b")
# These words ask something about a quest, but do not say which.
_FILLER = re.compile(
    r"\b(next|now|steps?|goals?|work|start\w*|begin|progress|available|open|list|left|done|"
    r"complet\w+|finish\w*|needs?|needed|requir\w+|rewards?|gives?|tasks?|chapter|book|right|"
    r"claim|submit|called|named|before|doing|stuck|help|still|currently|far|else|guys|team)\b"
    r"|\b(дальше|теперь|сейчас|заняться|чего|после|про|дает|дают|дадут|еще|мои|наши|нам)\b"
    r"|\b(с?дела|нача|следующ|шаг|нуж|треб|наград|выполн|про[йх][тод]|заверш|доступ|прогресс"
    r"|глав[аеуы]\b|откры[тв]|получ|взять|остал)\w*"
    r"|必要|報酬|完了|達成|クリア|進捗|進行|条件|内容|教え|[次今何後章]|おすすめ|つぎ"
    r"|すれば|したら|やれば|やる|すべき|べき|もらえる|される|すると"
)


class QuestQuestion(NamedTuple):
    """A question that may be about quests."""

    terms: set[str]
    """All of its search terms."""
    topic: set[str]
    """The terms that may say which quest or chapter it means."""
    says_quest: bool
    """Whether it has the word "quest". If not, it is about one only if it names one exactly."""
    asks_next: bool
    """Whether it asks what to do now."""
    asks_overview: bool
    """Whether it may ask which quests there are, or how far the player is."""
    language: str


def quest_question(text: str) -> QuestQuestion | None:
    """Return what a question asks about quests, or None if it has no sign of being about them."""
    text = folded(text[:_LONGEST_QUEST_QUESTION]).replace("’", "'")
    says_quest = bool(_QUEST.search(text))
    asks_next = bool(_NEXT.search(text))
    if not (says_quest or asks_next or _ORDER.search(text)):
        return None
    rest = text
    for pattern in (_QUEST, _ORDER, _FILLER):
        rest = pattern.sub(" ", rest)
    is_about_asker = not _OTHER_PLAYER.search(text)
    terms = Terms()
    return QuestQuestion(
        terms=set(terms.of(text)),
        topic=set(terms.of(rest)),
        says_quest=says_quest,
        asks_next=asks_next and is_about_asker,
        asks_overview=says_quest and is_about_asker and bool(_OVERVIEW.search(text)),
        language=language_of(text),
    )
