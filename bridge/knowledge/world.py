"""Finds facts on the mob, loot place, trader, enchantment or advancement that a question names.

Many such names are everyday words, so a name counts only beside words that ask about its kind.
"""

import re

from bridge.common.i18n import N_
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.origins import Mention, plain_words
from bridge.knowledge.describe.loot import describe_loot, describe_trader
from bridge.knowledge.describe.origins import describe_enchantment
from bridge.knowledge.describe.room import fit
from bridge.knowledge.describe.scripts import note_on_loot
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.intent import Intent
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.origins.model import (
    Advancement,
    Enchantment,
    Loot,
    Record,
    Topic,
    Trader,
)

MOST_WORLD_FACTS = 4
"""Limit: The mobs, places, traders, enchantments and advancements that are described for one
question. Other places with loot are only named.
"""
MAX_WORLD_FACTS_LENGTH = 2400
"""Limit: The facts about mobs, places, traders, enchantments and advancements for one question,
roughly. Less detail is given.
"""

_LOOT = N_("Loot")
_TRADES = N_("Trades")
_ENCHANTMENTS = N_("Enchantments")
_ADVANCEMENTS = N_("Advancements")

_YIELD = (
    r"\bloot\b|\bwhat.{0,30}\b(get|find|obtain) (from|for|by|out of)\b|\bwhat.{0,40}\bgives?\b"
    r"|лут|дроп|пада[ею]т|выпад|что да[её]т|ドロップ|落と|戦利品"
)
_DROPS = (
    r"\b(what|whats|which|does|do|can|will|chance)\b.{0,60}\bdrops?\b(?! (my|your|the|it|off)\b)"
    r"|\bdrops$|\bdrops? (of|from|rates?|chances?|table)\b"
)
_CONTENTS = (
    r"\bwhats?( is| are)? (in|inside)\b|\bwhat.{0,30}\b(find|get|found) (in|inside|at)\b"
    r"|\b(whats?|which|chances?|odds)\b.{0,60}\b(chests?|contain)\b|\brewards?\b"
    r"|что.{0,30}(сундук|найти в)|チェスト|宝箱"
)
_TRADING = r"\b(trad(e|es|ing)|sells?|buys?|offers?)\b|прода|покупа|торг|обмен|取引|交易|売"
# The patterns are matched against a question's words in lower case, without punctuation.
_CUES = {
    Topic.MOB: f"{_YIELD}|{_DROPS}",
    Topic.PLACE: f"{_YIELD}|{_DROPS}|{_CONTENTS}",
    Topic.BARTERING: r"\bbarter|\bpiglins? (trad|give|sell)"
    r"|\b(trad|gold).{0,9} (with|to) (a )?piglin"
    r"|бартер|пиглин.{0,20}(обмен|торг)|交換",
    Topic.FISHING: r"\bfish (up|out)\b|\bwhat can (i|you|we) (fish|catch)\b"
    r"|\b(what|chances?|odds)\b.{0,40}\b(from|by|while|when) fishing\b"
    r"|\bfishing (loot|treasure|drops|chances?|odds|junk)\b|что.{0,20}(вылов|пойма)|釣れ",
    Topic.SHEARING: r"\bshear(ing|ed)?\b|стри[чг]|毛刈",
    Topic.DIGGING: rf"{_YIELD}|\b(digs?|finds?) up\b|\bwhat.{{0,30}}\b(dig|find)|выкап|掘",
    Topic.GIFT: r"\bgifts?\b|\bwhat.{0,30}\bbring|подар|贈り物|プレゼント",
    Topic.TRADER: _TRADING,
    Topic.ENCHANTMENT: r"\benchant(ments?|s|ed)?\b|зачаров|\bчар|エンチャ",
    Topic.ADVANCEMENT: r"\b(advancement|achie?vement)s?\b|достижен|ачив|進捗|実績",
}
_ABOUT_ENCHANTING = re.compile(
    r"\b(levels?|lvl|compatible|conflicts?|exclusive|combine|stacks?|together|books?|anvil"
    r"|swords?|bows?|crossbows?|pick(axe)?s?|axes?|tridents?|mace|armou?r|boots|helmets?"
    r"|[2-5]|ii|iii|iv|v)\b|\bgo(es)? on\b|^what does \w+ do$|уров|совмест|レベル"
)
# A question on an enchantment whose name is an everyday word has no words but these.
_ENCHANTING_WORDS = """
    level lvl max maximum highest high top compatible incompatible conflict exclusive combine stack
    together both same time work put apply add use find obtain buy best better vs versus goes item
    book anvil librarian villager treasure table sword bow crossbow pickaxe pick axe shovel hoe
    trident mace armor armour boots helmet chestplate leggings elytra shears rod tool weapon
    diamond netherite iron one 1 2 3 4 5 ii iii iv v
    максимальный макс уровень совместима 最大 レベル
"""
_ONLY_ENCHANTMENTS = frozenset(
    {"mending", "unbreaking", "sharpness", "smite", "riptide", "multishot", "respiration"}
)
_WORDS_OF_LONG_TITLE = 3


def find_world_facts(
    catalog: Catalog, text: str, intent: Intent, continued: str = ""
) -> list[Passage]:
    """Return passages on what the text names and asks about, or none.

    `continued` is an earlier question, if the text asks the same of something else.
    """
    mentions = catalog.origins.mentions(text)
    words = " ".join(plain_words(text))
    earlier_words = " ".join(plain_words(continued))
    meant = [
        each
        for each in mentions
        if _is_meant(each, mentions, words, intent) or re.search(_CUES[each.topic], earlier_words)
    ]
    # "Wither Skeleton" is not about the Skeleton too.
    longest = [each for each in meant if not any(each.words < other.words for other in meant)]
    chosen = list({each.row: each for each in longest}.values())
    records = [catalog.origins.record(each) for each in chosen[: MOST_WORLD_FACTS * 5]]
    records.sort(key=lambda record: isinstance(record, Loot) and not record.place.is_known)

    described = records[:MOST_WORLD_FACTS]
    passages = [
        _passage(catalog, record, MAX_WORLD_FACTS_LENGTH // len(described)) for record in described
    ]
    others = [each.place.words for each in records[MOST_WORLD_FACTS:] if isinstance(each, Loot)]
    if others:
        listing = "; ".join(fit(others, MAX_WORLD_FACTS_LENGTH // 8))
        passages.append(Passage(_LOOT, (), f"Other loot, not described here: {listing}."))
    return passages


def _is_meant(mention: Mention, mentions: list[Mention], words: str, intent: Intent) -> bool:
    """Return True if a question asks about the kind of thing that one of its names stands for."""
    if re.search(_CUES[mention.topic], words):
        return True
    if mention.topic is Topic.ENCHANTMENT:
        return _is_about_enchantment(mention, mentions, words)
    if mention.topic is Topic.ADVANCEMENT and intent.make and words.isascii():
        is_long = len(mention.words) >= _WORDS_OF_LONG_TITLE
        return is_long and Terms().of_name(words) <= Terms().of_name(" ".join(mention.words))
    return False


def _is_about_enchantment(mention: Mention, mentions: list[Mention], words: str) -> bool:
    """Return True if an enchantment is meant, in a question that does not say "enchantment"."""
    is_unmistakable = len(mention.words) > 1 or mention.words <= _ONLY_ENCHANTMENTS
    if is_unmistakable and "".join(mention.words).isascii():
        return True
    names = {each.words for each in mentions if each.topic is Topic.ENCHANTMENT}
    if len(names) == 1 and not _ABOUT_ENCHANTING.search(words):
        return False
    named = {word for name in names for word in name}
    terms = Terms()
    return terms.of_name(words) <= named | terms.of_name(" ".join([_ENCHANTING_WORDS, *named]))


def _passage(catalog: Catalog, record: Record, room: int) -> Passage:
    """Return the passage on a record that has a name."""
    namer = Namer(catalog.names, ENGLISH)
    match record:
        case Loot(place=place):
            lines = describe_loot(namer, record, room)
            if place.topic is Topic.MOB:
                lines.append("Its equipment, and any drop that code adds, is not listed.")
                if note := note_on_loot(catalog.scripts.changes(place.subject)).text:
                    lines.append(note)
            return Passage(_LOOT, (place.names[0].title(),), "\n".join(lines))
        case Trader():
            return Passage(_TRADES, (record.name,), "\n".join(describe_trader(namer, record, room)))
        case Enchantment():
            lines = describe_enchantment(catalog, record, room)
            return Passage(_ENCHANTMENTS, record.names[:1], "\n".join(lines))
    assert isinstance(record, Advancement)
    lines = [f'The advancement "{record.names[0]}": {record.description}']
    if record.follows:
        lines.append(f'In its tab it comes after "{record.follows}".')
    return Passage(_ADVANCEMENTS, record.names[:1], "\n".join(lines))
