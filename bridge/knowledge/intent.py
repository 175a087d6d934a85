"""Guesses what a question asks for, from its keywords in English, Russian and Japanese.

In any other language, an item's whole name still brings its recipes and uses. Small talk gets no
facts, and neither does "how many diamonds do I have?", which a model with tools answers from the
inventory. A question about a height, a chest or a trader gets no recipes.
"""

import re
from typing import NamedTuple

from bridge.knowledge.terms import folded

_MAKE = re.compile(
    r"\b(make|making|made|craft|re[cs]+[ie]p|cook|bake|brew|smelt|upgrad|ingredient|get\b(?! to\b))"
    r"|obtain|build|material|need for|goes in|нужно для|\b(produce|summon|mats)\b|\b(i|to) create\b"
    r"|крафт|рецепт|дела[ею]т|сделать|готов|варить|испечь|созда|получ[иа]|добы[тв]|взять|призвать"
    r"|из чего|作|つく|レシピ|材料|素材|クラフト|入手|手に入"
)
_USE = re.compile(
    r"\b(use[ds]?|useful|good for|purpose|point of)\b|\b(do|make|craft|cook) (with|from|out of)\b"
    r"|\bwhat.{0,60}\bfor\W*$|\bwhat does\b(?!.{0,60}\b(drop|sell|buy|trade|need|take|cost|eat))"
    r"|\bwhat (else )?(can|could|should) (i|you|u|we) (make|craft|cook|build)\b"
    r"|\b(what|how many).{0,30}\bget (from|out of|by|if|when)\b|\bwhat happens (if|when)\b"
    r"|\bwhat (recipes? )?(needs|takes|requires)\b|зачем|для чего|использ|примен"
    r"|что.{0,20}(делать|крафтить|приготовить)( [си]|\W*$)|что (получ\w+|будет|дает)"
    r"|使|用途|つか[えいう]|(で|から|と)何"
)
_PROCESS = re.compile(
    r"\b(?:get (?:from|by)|when) (\w+ing) (?!wheel|table|pot|board)|\b(?:if|when) (?:i|you|u) (\w+)"
)
_FIND = re.compile(
    r"\b(wheres?|find|found|drops?|dropped|loot|y.?levels?|mine|biomes?|sells?|buy|buys|trades?)\b"
    r"|\b(spawns?|generates?|barter\w*|fish (for|up|out))\b|\b(which|what) (chests?|structures?)\b"
    r"|\b(what|which|best) (y|height|depth|level (is|are|for|do|does))\b"
    r"|\bгде\b|найти|искать|выпада|падает|дроп|высот|биом|прода[ею]|купить|каки[хе] сундук"
    r"|どこ|ドロップ|落と[すし]|高さ|見つ|掘れ|バイオーム|売っ"
)
_ONLY_PLACE = re.compile(
    r"\b(y.?levels?|biomes?|sells?|buys?|(what|which|best) (y|height|depth|chests?|structures?))\b"
    r"|высот|биом|прода[ею]|купить|покупа|каки[хе] сундук|高さ|バイオーム|売っ"
)
_WHERE = re.compile(r"\b(wheres?|где)\b|どこ")
_GET = re.compile(r"\b(get|obtain)\b(?! (to|rid|back|out)\b)|получить|добы[тв]|взять|入手|手に入")
_TOTALS = re.compile(
    r"\b(totals?|altogether|from scratch|shopping list|(raw|base) (mat\w+|resources|ingredients))\b"
    r"|\b(how (much|many)|enough)\b(?!.{0,60}\b(get|give|drop)s?\b).{0,60}"
    r"\b(for|to (make|craft|build)|need|needs|take|cost)\b"
    r"|\b(mats|materials|resources|need|cost) (for|of|to \w+) (x?\d+x?|two|three|four|five|ten)\b"
    r"|\b(need|want|make|craft) \d+ .{0,60}\bwhat (do|will|would) i need"
    r"|сколько.{0,60}\b(для|на|чтобы|нужно|надо)\b|всего ресурс|ресурс\w* (для|на) \d|нужно для \d"
    r"|合計|全部で|原材料|(いくつ|何個|どれ[くぐ]らい).{0,6}(必要|いる|要る)|\d(個|つ|台).{0,12}(材料|素材|必要)"
)
_CRAFTABLE = re.compile(
    r"\bwhat (else )?(can|could) i (make|craft|build)\b.{0,20}"
    r"\b(what i( have|.{0,3} got| carry|.{0,3} carrying)|my (inv|inventory|items|stuff)"
    r"|right now)\b"
    r"|что.{0,20}(делать|крафтить|готовить) из (того,? что у меня|(моего )?инвентаря|моих вещей)"
    r"|(手持ち|持ち物|持っている(もの|物))で.{0,3}(作|つく|クラフト)"
)
_INVENTORY = re.compile(
    r"\bhow (many|much)\b.{0,40}\b(i have|have i got|i got|am i (carrying|holding))\b(?! to)"
    r"|\bdo i (still )?have (any|an?|some)\b|\b(in|check) my (inv|inventory|bag|pockets?)\b"
    r"|сколько у меня|у меня сколько|есть ли у меня|в (моем )?инвентаре"
    r"|(何個|いくつ).{0,3}持って|インベントリ"
)
_ASKS = re.compile(
    r"\?|\b(how|hows|what|whats|wat|where|wheres|which|why|when|who|explain|tell me|show me|help)\b"
    r"|^\W*(can|could|does|do|is|are|will|should|any)\b|\b(re[cs]+[ie]p\w*|craft\w*|uses|mats)\b"
    r"|\b(need|want|wanna|trying) (an?|some|to|make|get|find)\b|\bneed\b|\b(looking for|total)\b"
    r"|\b(wont|won't|cant|can't|doesnt|doesn't|isnt|isn't|stuck)\b|\bnot (working|\w+ing)\b"
    r"|\b(как\w*|что|чем|чего|где|куда|зачем|почему|сколько|кто|нуж\w+|помоги\w*|не работает)\b"
    r"|крафт|рецепт|скажи|どう|どこ|何|なに|いくつ|教え|作り|レシピ|材料|方法|使い|用途|とは|たい|入手"
)
_COURTESY = (
    r"hi+|hello|hey+|yo|sup|bye|cya|gn|gm|gg|wp|brb|lol|lmao|xd|haha\w*|ok|okay|cool|nice|wow"
    r"|thanks?( you)?|thx|ty|sorry|good (morning|night|evening|bot|job)|appreciate it|see (you|ya)"
    r"|how are (you|u)( doing)?( today)?|how'?s it going|what'?s up|everyone|all|guys|man|bro|there"
    r"|привет\w*|здравствуй\w*|пока|спасибо|спс|как дела|как ты|доброе утро"
    r"|добрый (день|вечер)|всем"
    r"|おはよう\w{0,5}|こんにちは|こんばんは"
    r"|ありがと\w{0,7}|おやすみ\w{0,3}|元気\w{0,3}"
)
_SMALL_TALK = re.compile(
    rf"^(\W*+({_COURTESY})\b)++\W*$"
    r"|\b(your|ur) (fav\w*|name|day|opinion)\b"
    r"|\b(do|did) (you|u) (like|love|hate|sleep|dream|eat)\b"
    r"|\b(are|r) (you|u) (an? )?(bot|real|human|alive|ai|there)\b|\bwho (are|made) (you|u)\b"
    r"|\b(tell|know) (me |us )?(an?|any) (joke|story)"
    r"|\b(write|make|sing) (me )?an? (poem|song|joke)\b"
    r"|\bты (бот|кто|любишь)\b|\bтво[йяе] любим|анекдот|好き\w{0,3}\W*$"
)
_HOW_TO = re.compile(r"\b(how (do|can) (i|we)|how to|where (do|can) (i|we)|recipe)\b|как \w+ть")
_HAND = re.compile(
    r"\b(this|these)(\s*([,.?!]|$)| "
    r"(for|items?|things?|stuff|one|block|tool|used?|useful|good|do|does|be|in|into|at|to)\b)"
    r"|\bholding\b|\bmy hand\b|в рук[еа]|これ|このアイテム|持って"
    r"|\bэт(о|от|а|у|им|ой|ого)(\s*([,.?!]|$)| (так|предм|штук|вещ|блок|нуж|дела|мож|сдел|скр|исп))"
)
# "This sword" is in the hand too, but only when the question is how to make or use it.
_THIS = re.compile(
    r"\b(this|these)\b(?! (server|smp|world|pack|modpack|map|place|mod|area|biome|event|week))"
    r"|\bэт(о|от|а|у|им|ой|ого)\b(?! (серв|мир|сборк))|この(?!サーバ|鯖|ワールド|世界)"
)
_NOT_ABOUT_AN_ITEM = re.compile(r"\b(who|where|when|why|fix)\b|\b(кто|где|когда|почему)\b")
_ADDITIONS = re.compile(
    r"(?<![a-z])(mods?|modpack|modded|plugins?|data ?packs?|installed)(?![a-z])"
    r"|\bмод(ы|ов|ам|ах|\b)|плагин|датапак|сборк|モッド|プラグイン|データパック"
    r"|what.{0,12} on (this|the) server|что.{0,9} на серв"
)
_VERSION = re.compile(r"version|верси|バージョン|(kind|type|sort) of server|forge|fabric|spigot")
_INTENT_WORD = re.compile(
    r"(mak|bak|us|upgrad|produc|creat|generat|trad)(e[ds]?|ing)?|made|useful|purpose|point|goes"
    r"|(craft|cook|brew|smelt|obtain|build|summon|find|sell|buy)(s|ed|ing|able)?|found|mine|mats"
    r"|re[cs]+[ie]+p\w*|ingredi\w+|materi\w+|resources|drop(s|ped)?|loot|y|levels?|height|biomes?"
    r"|happens|scratch|с?крафт\w*|рецепт\w*|с?дела\w+|(при)?готов\w*|с?варить|испечь|созда\w+"
    r"|получ\w+|добы\w+|взять|использ\w+|примен\w+|призвать|выпада\w+|падает|дроп\w*|будет|дает"
)
_WARPS = re.compile(r"warp|варп|ワープ")


class Intent(NamedTuple):
    """What a question asks about. Any number of these can be true."""

    make: bool
    """It asks how to make or get something."""
    use: bool
    """It asks what something is used for."""
    find: bool
    """It asks where something is found or bought, how to get it, or what something drops."""
    hand: bool
    """It is about the item in the player's hand."""
    additions: bool
    """It asks which mods, plugins or datapacks are installed."""
    version: bool
    """It asks for the server's version or software."""
    warps: bool
    """It mentions warps."""
    totals: bool
    """It asks for all the materials, or for how much of one, that making something takes."""
    craftable: bool
    """It asks what can be made from what the player carries."""
    inventory: bool
    """It only asks what the player has, which no file can tell."""
    asks: bool
    """It has the form of a question or a request, or tells of a problem."""
    small_talk: bool
    """It is a greeting or the like, or is about the assistant itself."""

    @property
    def wants_a_thing(self) -> bool:
        """Whether it asks how to make, use or find something."""
        return self.asks and (self.make or self.use or self.find)


def is_intent_word(word: str) -> bool:
    """Return True for a word that asks how to make, use or find something, such as "craft".

    Such a word is not the topic, and must not be taken for a misspelling of "crate".
    """
    return bool(_INTENT_WORD.fullmatch(word))


def asks_only_for_place(question: str) -> bool:
    """Return True if a question asks for a height, a biome, a chest or a trader."""
    return bool(_ONLY_PLACE.search(folded(question)))


def asks_where(question: str) -> bool:
    """Return True if a question asks where, as "where do I get it?" does and "how" does not."""
    return bool(_WHERE.search(folded(question)))


def process_in(question: str) -> str:
    """Return the word for what is done to a thing, such as "crushing" in "from crushing iron".

    It is no part of the thing's name, though there may be a Crushed Iron.
    """
    found = _PROCESS.search(folded(question))
    return found[1] or found[2] if found else ""


def intent_of(question: str) -> Intent:
    """Return what the question asks about, judging by its keywords."""
    text = folded(question)
    use = bool(_USE.search(text))
    rest = _USE.sub(" ", text)
    totals = bool(_TOTALS.search(text))
    make = totals or bool(_MAKE.search(rest))
    if make or use:
        hand = bool(_HAND.search(text) or _THIS.search(text))
    else:
        hand = bool(_HAND.search(text)) and not _NOT_ABOUT_AN_ITEM.search(text)
    inventory = bool(_INVENTORY.search(text)) and not (make or use)
    return Intent(
        make=make,
        use=use and not totals,
        find=bool(_FIND.search(text) or _GET.search(rest)),
        hand=hand and not inventory,
        additions=bool(_ADDITIONS.search(text)),
        version=bool(_VERSION.search(text)),
        warps=bool(_WARPS.search(text)),
        totals=totals,
        craftable=bool(_CRAFTABLE.search(text)),
        inventory=inventory,
        asks=totals or bool(_ASKS.search(text)),
        small_talk=bool(_SMALL_TALK.search(text)) and not (use or _HOW_TO.search(text)),
    )
