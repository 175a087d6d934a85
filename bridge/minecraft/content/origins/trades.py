"""Reads villagers' trades, which are data from Minecraft 26.1."""

import re
from collections import defaultdict
from collections.abc import Iterator

from bridge.minecraft.content.origins import amounts
from bridge.minecraft.content.origins.circumstances import LootData
from bridge.minecraft.content.origins.fields import Json, kind_of, short_id, translations, valid_id
from bridge.minecraft.content.origins.loot_conditions import Judge
from bridge.minecraft.content.origins.loot_functions import apply_functions
from bridge.minecraft.content.origins.model import Stack, Trade, Trader
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.content.tags import Tags
from bridge.minecraft.content.things import full_id

_TAG_FILE = re.compile(r"data/([^/]+)/tags/villager_trade/(.+)\.json")
_LEVELS = {
    "level_1": "Novice", "level_2": "Apprentice", "level_3": "Journeyman", "level_4": "Expert",
    "level_5": "Master",
}  # fmt: skip
_WANDERER = "minecraft:wandering_trader"
_FURTHER = "further conditions apply"


def read_traders(content: Content) -> Iterator[Trader]:
    """Yield each profession that has sets of trades, and the wandering trader."""
    offers = {entry.id: entry for entry in content.entries("villager_trade")}
    tags = _trade_tags(content)
    judge = Judge(LootData(content, {}, {}, {}))
    trades = defaultdict[str, list[Trade]](list)
    for trade_set in sorted(content.entries("trade_set"), key=lambda entry: entry.id):
        trader, _slash, level = trade_set.id.rpartition("/")
        if level not in _LEVELS and trader != _WANDERER:
            continue
        ids: list[str] = []
        with content.reading(trade_set.file):
            for name in listed(trade_set.json["trades"]):
                ids += tags.members(full_id(name))
        for offer in (offers[name] for name in ids if name in offers):
            with content.reading(offer.file):
                trades[trader].append(_trade(judge, offer, _LEVELS.get(level, "")))
    for trader, found in trades.items():
        dotted = short_id(trader).replace(":", ".")
        key = f"entity.minecraft.{'' if trader == _WANDERER else 'villager.'}{dotted}"
        names = translations(content, {"translate": key, "fallback": plain_name(trader)})
        yield Trader(names[0], names, tuple(dict.fromkeys(found)))


def _trade_tags(content: Content) -> Tags:
    """Return the tags of trades, whose members are plain ids."""
    tags = Tags(lambda _trade: True)
    for path, files in content.layers.files.items():
        if found := _TAG_FILE.fullmatch(path):
            for file in files:
                with content.reading(file.name):
                    tags.add(f"#{found[1]}:{found[2]}", parse_object(file.text))
    return tags


def _trade(judge: Judge, offer: Entry, level: str) -> Trade:
    """Return one offer. An enchantment adds to its price, which then has no figure."""
    json = offer.json
    functions = listed(json.get("given_item_modifiers", json.get("given_item_modifier")))
    functions = [function for function in functions if not _only_discards(function)]
    stack, counts = apply_functions(judge, json["gives"]["id"], functions)
    count = _count(json["gives"]) if counts == {1: 1} else None
    wants = [_cost(json[key]) for key in ("wants", "additional_wants") if key in json]
    if not counts or any(each.get("include_additional_cost_component") for each in functions):
        wants[0] = wants[0][0], None
    condition = _condition(json.get("merchant_predicate"))
    is_understood = counts and offer.is_certain
    return Trade(level, tuple(wants), (stack, count), condition if is_understood else _FURTHER)


def _only_discards(function: Json | str) -> bool:
    """Return True for the check that withdraws an offer whose map or enchantment failed."""
    match function:
        case {"on_fail": dict(on_fail)} if "on_pass" not in function:
            return kind_of(on_fail, "function") == "discard"
    return False


def _cost(cost: Json) -> tuple[Stack, int | None]:
    """Return an item that a trader wants, and how many."""
    notes = ("of a particular kind",) if cost.get("components") else ()
    return Stack(valid_id(cost["id"]), notes), _count(cost)


def _count(stack: Json) -> int | None:
    """Return the count of a stack, or None if it is random."""
    try:
        return amounts.whole(stack.get("count", 1))
    except amounts.NotUnderstoodError:
        return None


def _condition(predicate: Json | None) -> str:
    """Return words for which traders have an offer, or an empty string if any may."""
    match predicate:
        case None:
            return ""
        case {"entity": "this", "predicate": dict(parts)} if len(parts) == 1:
            match list(parts.values()):
                case [{"minecraft:villager/variant": kinds, **others}] if not others:
                    names = " or ".join(plain_name(kind).lower() for kind in listed(kinds))
                    return f"only {plain_line(names, 100)} villagers"
    return _FURTHER
