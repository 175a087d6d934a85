"""Reads the manifest in which a mod or a plugin describes itself."""

import re
import tomllib
from typing import Any

import yaml
from msgspec.structs import replace

from bridge.minecraft.content.packs import Pack, listed, parse_object
from bridge.minecraft.content.summary import Manifest, plain_line


def read_mods(pack: Pack) -> list[Manifest]:
    """Return the manifests of the NeoForge, Forge or Fabric mods in a jar."""
    text = pack.text("META-INF/neoforge.mods.toml") or pack.text("META-INF/mods.toml")
    if text:
        built = re.search(r"Implementation-Version: *(\S+)", pack.text("META-INF/MANIFEST.MF"))
        text = text.replace("${file.jarVersion}", built[1] if built else "")
        return [_manifest(mod, "modId", "displayName") for mod in tomllib.loads(text)["mods"]]
    fabric = parse_object(pack.text("fabric.mod.json"))
    return [_manifest(fabric, "id", "name")] if fabric else []


def is_for_clients(pack: Pack) -> bool:
    """Return True for a Fabric mod that a server does not load."""
    return parse_object(pack.text("fabric.mod.json")).get("environment") == "client"


def nested_jars(pack: Pack) -> list[str]:
    """Return the paths of the jars that a mod's jar declares and contains."""
    files = ("fabric.mod.json", "META-INF/jarjar/metadata.json")
    jars = [jar for file in files for jar in listed(parse_object(pack.text(file)).get("jars"))]
    return sorted({jar.get("file") or jar.get("path") for jar in jars} & pack.names)


def read_plugin(pack: Pack) -> list[Manifest]:
    """Return a list with the manifest of a Bukkit or Paper plugin, or an empty one."""
    text = pack.text("paper-plugin.yml") or pack.text("plugin.yml")
    # This loader leaves every value as text, so that version 1.10 is not 1.1.
    found = yaml.load(text, yaml.BaseLoader)
    if not found:
        return []
    commands = tuple(_line(name, 32) for name in found.get("commands") or ())
    return [replace(_manifest(found, "name", "name"), commands=commands)]


def _manifest(fields: dict[str, Any], id_key: str, name_key: str) -> Manifest:
    """Build a Manifest from a loader's fields, each cut to a safe length."""
    return Manifest(
        _line(fields[id_key], 64),
        _line(fields.get(name_key) or fields[id_key], 64),
        _line(fields.get("version"), 40),
        _line(fields.get("description"), 300),
    )


def _line(value: object, most: int) -> str:
    """Return text as one safe line of limited length, and any other value as an empty string."""
    return plain_line(value, most) if isinstance(value, str) else ""
