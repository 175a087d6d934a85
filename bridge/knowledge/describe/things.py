"""Names things and tags, for a model or for a player."""

from dataclasses import dataclass

from bridge.common.i18n import ENGLISH, _, language
from bridge.knowledge.catalog.names import NameIndex
from bridge.minecraft.content.things import id_of, is_tag, is_words

MEMBERS_NAMED = 6

# How to word a tag such as `c:raw_materials/iron`, where "iron raw materials" would be odd.
_GROUP_WORDINGS = {
    "foods": "{}",
    "crops": "{}",
    "tools": "{}",
    "drinks": "{}",
    "raw materials": "raw {}",
    "storage blocks": "block of {}",
    "dyed": "{} dyed item",
    "ores in ground": "ore in {}",
}


@dataclass
class Namer:
    """Names things in English for a model, or translated for a player."""

    names: NameIndex
    language: str
    """The language of item names, besides English."""
    is_for_player: bool = False

    def name(self, thing: str, *, is_brief: bool = False) -> str:
        """Return the name of a thing or a tag. A brief one has one language and no examples."""
        if is_words(thing):
            return thing[1:]
        if is_tag(thing):
            return self._name_of_tag(thing, is_brief=is_brief)
        name = self.names.of(thing, self.language)
        return _without_english(name) if is_brief else name

    def _name_of_tag(self, tag: str, *, is_brief: bool) -> str:
        """Return a phrase such as "any planks (Oak Planks, ...)", or the tag's only member."""
        members = self.names.tag_members(tag, MEMBERS_NAMED * 2 + 1)
        is_cut_short = len(members) > MEMBERS_NAMED * 2
        if len(members) == 1 and not is_tag(members[0]):
            return self.name(members[0], is_brief=is_brief)
        things = [member for member in members if not is_tag(member)]
        names = list(dict.fromkeys(self.names.without_mod(one, self.language) for one in things))
        if len(names) == 1 and len(things) == len(members) and not self.is_for_player:
            return f"any mod's {_without_english(names[0]) if is_brief else names[0]}"
        kind = _kind(tag)
        examples = names[:MEMBERS_NAMED]
        if examples and self.is_for_player and language() != ENGLISH:  # A tag's name is English.
            return _("{item} or the like", item=_without_english(examples[0]))
        if is_brief or not examples:
            return f"any {kind}"
        if len(names) > len(examples) or len(things) < len(members) or is_cut_short:
            examples.append("...")
        return f"any {kind} ({', '.join(examples)})"


def _kind(tag: str) -> str:
    """Return words for what a tag holds: "iron ingots" for `c:ingots/iron`."""
    path = id_of(tag).partition(":")[2].replace("_", " ")
    group, _slash, member = path.partition("/")
    if not member:
        return group
    member = " ".join(reversed(member.split("/")))
    if group in _GROUP_WORDINGS:
        return _GROUP_WORDINGS[group].format(member)
    if group.removesuffix("s") in member.split():
        return member
    if group.endswith("s") and not member.endswith("s"):
        return f"{member} {group}"
    return f"{group}: {member}"  # Such a path is a list of folders, in no order that reads well.


def _without_english(name: str) -> str:
    """Return the last half of a name such as "Bread / Хлеб", or all of a name in one language."""
    return name.rpartition(" / ")[2]
