"""What differs from one kind of server to the next."""

from dataclasses import dataclass

_BUKKIT_FILES = {
    "bukkit.yml": "settings:\n  allow-end: true\n  shutdown-message: Server closed\n",
    "spigot.yml": (
        "settings:\n  bungeecord: false\n"
        'messages:\n  unknown-command: Unknown command. Type "/help" for help.\n'
        "commands:\n  log: true\n  send-namespaced: true\n"
    ),
    "commands.yml": (
        "command-block-overrides: []\nignore-vanilla-permissions: false\n"
        "aliases:\n  icanhasbukkit:\n  - version $1-\n"
    ),
    "plugins/": "",
}
_PAPER_FILES = _BUKKIT_FILES | {
    "config/paper-global.yml": "_version: 29\nproxies:\n  velocity:\n    enabled: false\n",
    "config/paper-world-defaults.yml": "_version: 31\n",
}
_BUKKIT_PACK, _PAPER_PACK = ("file/bukkit", "world"), ("paper", "built-in")
_NOT_ON_FOLIA = "data datapack function item reload return save-all schedule scoreboard tag team"


@dataclass(frozen=True)
class Flavor:
    name: str
    files: dict[str, str]  # A path that ends in a slash is a folder.
    banner: str = ""
    is_bukkit: bool = False
    is_paper: bool = False
    reply_line_end: str = ""
    own_packs: tuple[tuple[str, str], ...] = ()  # The id and the source of each built-in datapack.
    missing_commands: tuple[str, ...] = ()


_FLAVORS = [
    Flavor("vanilla", {}),
    Flavor(
        "fabric",
        {"mods/": "", "config/": "", ".fabric/": ""},
        banner="Loading Minecraft {version} with Fabric Loader 0.16.10",
    ),
    Flavor(
        "neoforge",
        {
            "mods/": "",
            "defaultconfigs/": "",
            "libraries/net/neoforged/neoforge/": "",
            "config/fml.toml": "earlyWindowControl = true\n",
            "config/neoforge-common.toml": 'logUntranslatedItemTagWarnings = "SILENCED"\n',
            "user_jvm_args.txt": "# -Xmx4G\n",
        },
        banner="NeoForge mod loading, version 21.1.133, for MC {version}",
        reply_line_end="\n",
    ),
    Flavor(
        "paper",
        _PAPER_FILES,
        banner="This server is running Paper version {version}-132-main@b48403b "
        "(Implementing API version {version}-R0.1-SNAPSHOT)",
        is_bukkit=True,
        is_paper=True,
        reply_line_end="\n",
        own_packs=(_BUKKIT_PACK, _PAPER_PACK),
    ),
    Flavor(
        "folia",
        _PAPER_FILES,
        banner="This server is running Folia version {version}-4-dev@e3a1b2c "
        "(Implementing API version {version}-R0.1-SNAPSHOT)",
        is_bukkit=True,
        is_paper=True,
        own_packs=(_BUKKIT_PACK, _PAPER_PACK),
        missing_commands=(*_NOT_ON_FOLIA.split(), "tick", "trigger"),
    ),
    Flavor(
        "spigot",
        _BUKKIT_FILES,
        banner="This server is running CraftBukkit version 4344-Spigot-a759b62-19bf846 "
        "(MC: {version}) (Implementing API version {version}-R0.1-SNAPSHOT)",
        is_bukkit=True,
        own_packs=(_BUKKIT_PACK,),
    ),
]
FLAVORS = {flavor.name: flavor for flavor in _FLAVORS}
