"""Redacts players, addresses, chat and secrets from the lines of an excerpt.

That covers players' names and what they typed, database user names, addresses, paths of home
folders, and whatever looks like a secret. A server plugin can put anything in an error's message,
which is why the admin sees the excerpt before it is sent.
"""

import contextlib
import ipaddress
import re
from collections.abc import Iterable
from pathlib import Path

from bridge.text.redaction import redact_locations

_HOST = r"(?<![\w.($-])(?<!\w/)(?:[a-z0-9-]++\.)++"
_DOMAINS = (
    "com|net|org|io|gg|me|xyz|dev|app|cloud|host|ru|de|jp|uk|eu|fr|internal|local|lan|example"
)
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Database accounts, as MySQL, PostgreSQL, SQL Server, MongoDB and Redis name them.
        (r"'[^'@]{0,80}'@'[^']{0,255}'", "<user>"),
        (r"(?i)(?<![\w/.$-])((?:user(?: ?name)?|role|login|пользовател\w+) )"
         r"(?:'[^']{1,80}'|\"[^\"]{1,80}\"|`[^`]{1,80}`|«[^»]{1,80}»)", r"\1<user>"),
        (r"(?i)((?:(?:denied|failed) (?:for|to)|NOPERM|connect\w* as) user "
         r"|\bUser (?=\S+ already has))[^\s<]\S*", r"\1<user>"),
        (r"(?i)((?<![a-z])(?:db)?(?:user(?:[_ -]?(?:name|id))?|uid)['\"]? *[:=] *)"
         r"(?:'[^']{0,80}'|\"[^\"]{0,80}\"|[^\s,;&)}]+)", r"\1<user>"),
        # An error may quote what a player typed.
        (r"(?i)(?<![\w/.$])((?:command|chat|message|msg|executing|said|whisper)\w*"
         r"(?: exception| from \S+)?(?:[:=]? ['\"/]|[:=]['\"/]|=)).*", r"\1<text>"),
        (r"(tab-completer for ').*", r"\1<text>"),
        (r"(?i)(?<![\w/.$])((?:chat|command)(?: \w+){0,3}|executing): .*", r"\1: <text>"),
        (r"(?<![\w.>])<\w{3,16}> .*", "<chat>"),
        (r"(?i)((?:pass(?:word|wd|phrase)|(?<![a-z])pass\b|pwd|secret|seed(?!s)|authorization"
         r"|(?<!unexpected )token|(?:api|webhook|license|private|access)[_ -]?key)"
         r"(?:(?!Exception|Error)\w){0,12}['\"]? *[:=]).*", r"\1 <secret>"),
        (r"(?i)((?:--\w*(?:pass\w*|token|key)|password is|bearer|license key) )\S+", r"\1<secret>"),
        (r"(?i)(\.(?:message|msg|command)=).*", r"\1<text>"),
        (r"\b[a-z][a-z0-9+:]{1,20}://\S+", "<address>"),
        (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
        (r"(?<![\w$-])(?=(?:[A-Za-z_-]*+\d){2})(?=[\w-]*?[A-Za-z0-9]{16})"
         r"[\w-]{24,}+(?![$(])(?:\.[\w-]{5,})*", "<secret>"),
        (r"(?<![\w.'-])[\w.'-]++@'?[\w-]++(?:\.[\w-]++)*\.[a-z]{2,}\b", "<address>"),
        (_HOST + r"(?!java|kt|js|yml|toml)[a-z]{2,}(?=:\d{2,5}\b|/\d+\.\d)", "<address>"),
        (rf"{_HOST}(?:{_DOMAINS})(?![\w$/-]|\.\w)", "<address>"),
        (r"(UnknownHostException: )\S+", r"\1<address>"),
        (r"((?:Player\w*|class_3222)\[)'.*", r"\1<player>]"),
        (r"/root\b", "~"),
    )
]  # fmt: skip
# Bukkit quotes a command, and then names its plugin: `'tp' in plugin Warps v1.0`, or
# `'tp a' in org.bukkit.command.PluginCommand(tp, Warps v1.0)`.
_ENDS_WITH_PLUGIN = re.compile(
    r"(?:['\"] (?:in|for|from|of) plugin [\w.-]++(?: v?\d[^'\"]{0,80}| v[^'\"]{1,80})?"
    r"| (?:in|for|from|of) plugin [\w.-]++ v\d\S{0,80}(?: - plugin is disabled\.)?"
    r"|' in (?:[\w$]++\.)++[\w$]++\([^'\"]{0,160}\))$"
)
_ABOUT_A_PLAYER = [
    (re.compile(r"^((?:\[[^\]]*] ?)*<player>(?::| ») ).*"), r"\1<text>"),
    (re.compile(r"\b([xyz]=)-?[\d.]+|-?\d+\.\d+, ?-?\d+\.\d+, ?-?\d+\.\d+"), r"\1<place>"),
]
# Four numbers in `name-3.2.1.196.jar`, or after "version", are a version and not an IP address.
_ADDRESS = re.compile(
    r"(?P<version>(?i:version|requires \S+|currently, \S+ is):? \[?)?"
    r"(?<![\w.+])\d{1,3}(?:\.\d{1,3}){3}(?![\w+-]|\.\w)"
    r"|(?<![\w:])(?i:[0-9a-f]{0,4}(?::[0-9a-f]{0,5}){2,8})(?![\w:])"
)


class Redactor:
    """Replaces private text with placeholders such as `<player>` and `<secret>`."""

    def __init__(
        self, root: Path, players: Iterable[str], private: Iterable[str], public: Iterable[str]
    ) -> None:
        """Prepare to hide the server's folder, the players' names and the `private` texts.

        `public` has the mods' names and versions, which stay even if a player has typed them.
        """
        self._root = root
        self._public = {word.casefold() for word in public}
        texts = (text for text in private if text and text.casefold() not in self._public)
        self._private = sorted(texts, key=len, reverse=True)
        self._players = {name.casefold().lstrip(".*") for name in players if name} - self._public

    def clean(self, line: str) -> str:
        """Return the line with everything private replaced by a placeholder."""
        # A quoted command is hidden to the end of the line, so the plugin's name is split off.
        if plugin := _ENDS_WITH_PLUGIN.search(line):
            return self._apply_rules(line[: plugin.start()]) + self._apply_rules(plugin[0])
        return self._apply_rules(line)

    def _apply_rules(self, line: str) -> str:
        """Hide the known patterns, then the private texts, players, addresses and paths."""
        for pattern, replacement in _RULES:
            line = pattern.sub(replacement, line)
        for text in self._private:
            if text in line:
                line = re.sub(rf"(?<![\w.]){re.escape(text)}(?!\w|[.:]\w)", "<private>", line)
        line = re.sub(r"\w+", self._hide_player, line)
        if "<player>" in line:
            for pattern, replacement in _ABOUT_A_PLAYER:
                line = pattern.sub(replacement, line)
        line = _ADDRESS.sub(self._hide_address, line)
        return redact_locations(line, self._root, set())

    def _hide_player(self, found: re.Match[str]) -> str:
        """Return `<player>` if the word, or its part before the last `_`, is a player's name.

        A plugin may name a file after a player. So `Steve_home.yml` is hidden, but `max_health` is
        not.
        """
        word = found[0]
        prefix = word.rpartition("_")[0]
        starts_with_name = not prefix.islower() and prefix.casefold() in self._players
        return "<player>" if word.casefold() in self._players or starts_with_name else word

    def _hide_address(self, found: re.Match[str]) -> str:
        """Return `<address>` if the match is an IP address and not a version, else the match."""
        if not (found["version"] or found[0] in self._public):
            for text in (found[0], found[0].rpartition(":")[0]):  # The match may end in a port.
                with contextlib.suppress(ValueError):
                    ipaddress.ip_address(text)
                    return "<address>"
        return found[0]
