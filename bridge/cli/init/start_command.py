"""Guesses the command that starts the server, for the hint that `dbwapi init` ends with."""

import sys
from pathlib import Path

from bridge.minecraft.server_kind import ServerKind


def start_command(root: Path, kind: ServerKind) -> list[str]:
    """Return the likeliest command to start this kind of server in this folder."""
    if kind.name in ("NeoForge", "Forge"):  # They have no jar to start, only a script.
        if sys.platform == "win32":
            return ["cmd", "/c", "run.bat", "nogui"]
        return ["sh", "run.sh", "nogui"]
    jars = sorted(root.glob("*.jar"), key=lambda jar: -jar.stat().st_mtime)
    names = [jar.name for jar in jars if "install" not in jar.name.lower()]
    named_for_kind = [name for name in names if name.lower().startswith(kind.name.lower())]
    if named_for_kind:
        jar = named_for_kind[0]
    elif len(names) == 1:
        jar = names[0]
    else:
        jar = "server.jar"
    return ["java", "-jar", jar, "nogui"]
