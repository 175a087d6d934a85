"""Guesses what a question asks for, from its keywords in English, Russian and Japanese."""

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
_VERB_BEFORE_INGREDIENT = re.compile(r"(?i)\b(cook|craft|bake|smelt|brew)(?= (with|from|out of)\b)")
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
_FIND = re.compile(r"\b(where|find|found|drops?|loot|chests?|y.?level|mine|biomes?|sells?)\b")
_WARPS = re.compile(r"warp|варп|ワープ")


class Intent(NamedTuple):
    """What a question asks about. Any number of these can be true."""

    make: bool
    """It asks how to make or get something."""
    use: bool
    """It asks what something is used for."""
    find: bool
    """It asks where something is found or bought, or what something drops."""
    hand: bool
    """It is about the item in the player's hand."""
    additions: bool
    """It asks which mods, plugins or datapacks are installed."""
    version: bool
    """It asks for the server's version or software."""
    warps: bool
    """It mentions warps."""


def is_intent_word(stem: str) -> bool:
    """Return True for a word that asks how to make or use something, such as "craft".

    Such a word is not the topic, and must not be taken for a misspelling of "crate".
    """
    return bool(_MAKE.match(stem) or _USE.match(stem))


def without_crafting_verbs(question: str) -> str:
    """Remove a verb such as "cook" before "with", so that it is not matched as part of a name.

    "What can I cook with rice?" is not about Cooked Rice.
    """
    return _VERB_BEFORE_INGREDIENT.sub("", question)


def intent_of(question: str) -> Intent:
    """Return what the question asks about, judging by its keywords."""
    text = unicodedata.normalize("NFKC", question).casefold()
    use = bool(_USE.search(text))
    make = bool(_MAKE.search(_USE.sub(" ", text)))
    if make or use:
        hand = bool(_HAND.search(text) or _THIS.search(text))
    else:
        hand = bool(_HAND.search(text)) and not _NOT_ABOUT_AN_ITEM.search(text)
    return Intent(
        make=make,
        use=use,
        find=bool(_FIND.search(text)),
        hand=hand,
        additions=bool(_ADDITIONS.search(text)),
        version=bool(_VERSION.search(text)),
        warps=bool(_WARPS.search(text)),
    )
