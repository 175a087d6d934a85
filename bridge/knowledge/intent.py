"""What a question is after, as far as its words tell in English, Russian and Japanese."""

import re
import unicodedata
from typing import NamedTuple

_MAKE = re.compile(
    r"\b(make|making|made|craft|re[cs]+[ie]p|cook|bake|brew|smelt|upgrad|ingredient|get\b(?! to\b))"
    r"|obtain|build|material|need for|goes in|нужно для"
    r"|крафт|рецепт|дела[ею]т|сделать|готов|варить|испечь|созда|получить|добыть|взять"
    r"|из чего|作|つく|レシピ|材料|クラフト|入手"
)
_USE = re.compile(
    r"\b(use[ds]?|useful|good for|purpose|point of)\b|\b(do|make|craft|cook) (with|from|out of)\b"
    r"|\bwhat.{0,60}\bfor\W*$|\bwhat does\b|зачем|для чего|использ|примен"
    r"|что.{0,20}(делать|крафтить) [си]|使|用途|つか[えいう]|で何"
)
_WITH = re.compile(r"(?i)\b(cook|craft|bake|smelt|brew)(?= (with|from|out of)\b)")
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
_NOT_A_THING = re.compile(r"\b(who|where|when|why|fix)\b|\b(кто|где|когда|почему)\b")
_ADDITIONS = re.compile(
    r"(?<![a-z])(mods?|modpack|modded|plugins?|data ?packs?|installed)(?![a-z])"
    r"|\bмод(ы|ов|ам|ах|\b)|плагин|датапак|сборк|モッド|プラグイン|データパック"
    r"|what.{0,12} on (this|the) server|что.{0,9} на серв"
)
_VERSION = re.compile(r"version|верси|バージョン|(kind|type|sort) of server|forge|fabric|spigot")
_WARPS = re.compile(r"warp|варп|ワープ")


class Intent(NamedTuple):
    make: bool
    use: bool
    hand: bool
    additions: bool
    version: bool
    warps: bool


def is_asking_word(stem: str) -> bool:
    """Such as "craft", which is no misspelling of "crate"."""
    return bool(_MAKE.match(stem) or _USE.match(stem))


def subject_of(question: str) -> str:
    """ "What can I cook with rice?" is not about Cooked Rice."""
    return _WITH.sub("", question)


def intent_of(question: str) -> Intent:
    text = unicodedata.normalize("NFKC", question).casefold()
    use = bool(_USE.search(text))
    make = bool(_MAKE.search(_USE.sub(" ", text)))
    hand = bool(_HAND.search(text) or ((make or use) and _THIS.search(text)))
    hand &= make or use or not _NOT_A_THING.search(text)
    return Intent(make, use, hand, *(bool(p.search(text)) for p in (_ADDITIONS, _VERSION, _WARPS)))
