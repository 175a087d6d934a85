"""`config persona`, `config rank` and `config blocked`: short ways to change those settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from bridge.commands.command import Group, Sender
from bridge.commands.parser.arguments import ArgumentType, Field, Token, Value
from bridge.common.i18n import N_
from bridge.config.catalog import Setting
from bridge.config.typed_values import read_value
from bridge.features.admin import settings_changes as changes
from bridge.features.admin import settings_view
from bridge.features.admin.settings_changes import Change, all_settings, change_command, suggesting
from bridge.host import Host
from bridge.text.spans import Reply

COMMANDS = Group()
_BLOCKED_WORDS = "blockedWords"
_WAYS_TO_HAVE_A_RANK = ("players", "permissionLevel", "team", "tag")


@dataclass(frozen=True)
class _Blocks:
    """What the commands do with one list of blocks, such as `[[ranks]]`."""

    key: str

    @cached_property
    def types(self) -> dict[str, ArgumentType]:
        """The arguments that name a block and a field, and give a value."""
        name = Token(lambda host: changes.entries_of(self.find(all_settings(host))))
        fields = suggesting(self.find, lambda block: [field.name for field in block.settings])
        value = Value(suggesting(self.find))
        return {"prefix": name, "name": name, "field": Field(offer=fields), "value": value}

    def find(self, root: Setting, *names: str) -> Setting:
        """Return the list, or the block with a name, or a field of that."""
        setting = root.child(self.key)
        for name in names:
            setting = setting.child(name)
        return setting

    async def show(self, host: Host, sender: Sender, *names: str) -> Reply:
        return settings_view.details(sender, self.find(all_settings(host), *names))

    def set(self, root: Setting, name: str, field: str, typed: str) -> Change:
        return changes.setting_to(self.find(root, name, field), typed)

    def reset(self, root: Setting, name: str, field: str) -> Change:
        return changes.resetting(self.find(root, name, field))

    def remove(self, root: Setting, name: str) -> Change:
        return changes.removing(self.find(root), name)

    def add(self, root: Setting, name: str, field: str, typed: str) -> Change:
        """Return the change that adds a block, with one more field if a value is given."""
        blocks = self.find(root)
        blank = blocks.item(name)
        block: dict[str, object] = {blank.settings[0].name: name}
        if typed:
            block[blank.child(field).name] = read_value(blank.child(field), typed)
        return changes.adding(blocks, block)

    def declare(self, usage: str, summary: str, make: Callable[..., Change]) -> None:
        """Declare a command that changes one of these blocks."""
        change_command(COMMANDS, usage, summary, make, **self.types)


_PERSONAS = _Blocks("triggers")
COMMANDS.command("config persona list", "List the personas")(_PERSONAS.show)
COMMANDS.command(
    "config persona show <prefix>", "Show a persona", prefix=_PERSONAS.types["prefix"]
)(_PERSONAS.show)
change_command(
    COMMANDS,
    "config persona add <prefix> [system]",
    N_("Add a persona, with its instructions"),
    lambda root, prefix, system="": _PERSONAS.add(root, prefix, "system", system),
    system=Value(),
)
_PERSONAS.declare(
    "config persona set <prefix> <field> <value>",
    N_("Change one setting of a persona"),
    _PERSONAS.set,
)
_PERSONAS.declare(
    "config persona reset <prefix> <field>",
    N_("Reset one setting of a persona to its default"),
    _PERSONAS.reset,
)
_PERSONAS.declare("config persona remove <prefix>", N_("Remove a persona"), _PERSONAS.remove)

_RANKS = _Blocks("ranks")
COMMANDS.command("config rank list", "List the ranks")(_RANKS.show)
COMMANDS.command("config rank show <name>", "Show a rank", name=_RANKS.types["name"])(_RANKS.show)
change_command(
    COMMANDS,
    "config rank add <name> <field> <value>",
    N_("Add a rank. The field says who has it: players, permissionLevel, team or tag"),
    _RANKS.add,
    field=Token(lambda _host: _WAYS_TO_HAVE_A_RANK),
    value=Value(),
)
_RANKS.declare(
    "config rank set <name> <field> <value>", N_("Change one setting of a rank"), _RANKS.set
)
_RANKS.declare(
    "config rank reset <name> <field>",
    N_("Reset one setting of a rank to its default"),
    _RANKS.reset,
)
_RANKS.declare("config rank remove <name>", N_("Remove a rank"), _RANKS.remove)


@COMMANDS.command("config blocked list", "List the blocked words")
async def list_blocked_words(host: Host, sender: Sender) -> Reply:
    words = list(host.config.settings.blocked_words)
    return Reply.say("Blocked words: {words}", words=settings_view.as_text(words), data=words)


def _block_word(root: Setting, typed: str) -> Change:
    words = root.child(_BLOCKED_WORDS)
    return changes.adding(words, changes.read_entry(words, typed))


change_command(
    COMMANDS, "config blocked add <word>", N_("Block a word or a phrase"), _block_word, word=Value()
)
change_command(
    COMMANDS,
    "config blocked remove <word>",
    N_("Unblock a word or a phrase"),
    lambda root, typed: changes.removing(root.child(_BLOCKED_WORDS), typed),
    word=Value(suggesting(lambda root: root.child(_BLOCKED_WORDS), changes.entries_of)),
)
