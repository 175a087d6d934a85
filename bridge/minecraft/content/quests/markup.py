"""Turns a quest's rich text into plain text, as FTB Library's `TextComponentParser` reads it."""

import contextlib
import re
from typing import Any

from bridge.minecraft.content.names import Names
from bridge.minecraft.content.packs import listed, parse_object
from bridge.text.spans import safe_to_show

MAX_QUEST_TEXT_LENGTH = 20_000
"""Limit: The description of a quest. Later lines are left out."""

_SCRAMBLED = "(scrambled text)"
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_LINE_BREAK = re.compile(r"\\{1,4}n")  # Translations often escape it more than once.
# Players cannot read what follows `&k`, up to the next `&r`.
_OBFUSCATED = re.compile(r"(?<!\\)[&§]k.*?(?:[&§]r|\Z)", re.DOTALL)
_MARKUP = re.compile(
    r"\\{1,4}(?P<ampersand>&)|\\(?P<escaped>.?)"
    r"|[&§](?:#\w{6}|[0-9a-fk-orz])|\{(?P<substitute>[^{}]*+)}"
)
_LANGUAGE_KEY = re.compile(r"[\w-]+(?:\.[\w-]+)+")


class Markup:
    """Strips quests' markup, and fills in the text that it takes from the packs' language files."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.keys_used: set[str] = set()
        """The keys that were looked up in the language files."""

    def plain(self, written: Any, language: str) -> str:
        """Return the plain text of a line or a list of lines, without the empty ones."""
        pieces = []
        room = MAX_QUEST_TEXT_LENGTH
        for line in map(str, listed(written)):
            if len(line) > room:  # A line that is cut could show the markup, or what that hides.
                break
            pieces.append(self._line(line, language)[:room])
            room -= len(pieces[-1])
        lines = (line.strip() for line in safe_to_show("\n".join(pieces)).splitlines())
        return "\n".join(line for line in lines if line)

    def _line(self, line: str, language: str) -> str:
        """Return the plain text of one line, which may be a JSON text component."""
        line = line.strip()
        if line[:1] + line[-1:] in ("[]", "{}"):
            with contextlib.suppress(ValueError):
                component = self._readable(parse_object(f'{{"extra": {line}}}'))
                return self._strip(self._names.component(component, language), None)
        return self._strip(line, language)

    def _readable(self, part: Any) -> Any:
        """Return a text component without its scrambled parts, and with its keys' names."""
        if isinstance(part, list):
            return [self._readable(one) for one in part]
        if not isinstance(part, dict):
            return part
        if part.get("obfuscated"):
            return _SCRAMBLED
        if "keybind" in part:
            part = part | {"translate": part["keybind"]}
        elif "translate" in part:
            self.keys_used.add(part["translate"])
        return part | {key: self._readable(part[key]) for key in ("extra", "with") if key in part}

    def _strip(self, text: str, language: str | None) -> str:
        """Remove escapes, colours and braces. With no language, no key in braces is looked up."""

        def replace(found: re.Match[str]) -> str:
            if found["substitute"]:
                return self._substitute(found["substitute"], language)
            return found["ampersand"] or found["escaped"] or ""

        text = _UNICODE_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
        text = _LINE_BREAK.sub("\n", text)
        return _MARKUP.sub(replace, _OBFUSCATED.sub(_SCRAMBLED, text))

    def _substitute(self, inside: str, language: str | None) -> str:
        """Return the text for what is in braces: a page break, a picture, a link or a key."""
        properties = dict(word.partition(":")[::2] for word in inside.split())
        if inside.startswith("@") or (":" in inside and "image" in properties):
            return ""
        if "open_url" in properties:
            return self._strip(properties.get("text", "").replace("%20", " "), None)
        if language:
            self.keys_used.add(inside)
            if text := self._names.text(inside, language):
                return self._strip(text.replace("%%", "%"), None)
        # The text of an unknown key may be in a resource pack, which only clients have.
        return "" if _LANGUAGE_KEY.fullmatch(inside) else self._strip(inside, None)
