"""What a mod or a plugin says of itself."""

import re
import tomllib
from typing import Any

import yaml
from msgspec.structs import replace

from bridge.minecraft.content.packs import Pack, listed, parse_object
from bridge.minecraft.content.summary import Manifest, plain_line

_FORGE = ("META-INF/neoforge.mods.toml", "META-INF/mods.toml")


def read_mods(pack: Pack) -> list[Manifest]:
    if text := next(filter(None, map(pack.text, _FORGE)), ""):
        built = re.search(r"Implementation-Version: *(\S+)", pack.text("META-INF/MANIFEST.MF"))
        text = text.replace("${file.jarVersion}", built[1] if built else "")
        return [_manifest(mod, "modId", "displayName") for mod in tomllib.loads(text)["mods"]]
    fabric = parse_object(pack.text("fabric.mod.json"))
    return [_manifest(fabric, "id", "name")] if fabric else []


def is_for_clients(pack: Pack) -> bool:
    return parse_object(pack.text("fabric.mod.json")).get("environment") == "client"


def nested_jars(pack: Pack) -> list[str]:
    files = ("fabric.mod.json", "META-INF/jarjar/metadata.json")
    jars = [jar for file in files for jar in listed(parse_object(pack.text(file)).get("jars"))]
    return sorted({jar.get("file") or jar.get("path") for jar in jars} & pack.names)


def read_plugin(pack: Pack) -> list[Manifest]:
    text = pack.text("paper-plugin.yml") or pack.text("plugin.yml")
    # This loader leaves every value as text, so that version 1.10 is not 1.1.
    if not (found := yaml.load(text, yaml.BaseLoader)):
        return []
    commands = tuple(_line(name, 32) for name in found.get("commands") or ())
    return [replace(_manifest(found, "name", "name"), commands=commands)]


def _manifest(fields: dict[str, Any], id_key: str, name_key: str) -> Manifest:
    return Manifest(
        _line(fields[id_key], 64),
        _line(fields.get(name_key) or fields[id_key], 64),
        _line(fields.get("version"), 40),
        _line(fields.get("description"), 300),
    )


def _line(value: object, most: int) -> str:
    return plain_line(value, most) if isinstance(value, str) else ""
