"""How this kind of server is started, for the hint that `dbwapi init` ends with."""

import sys
from pathlib import Path

from bridge.minecraft.server_kind import ServerKind


def start_command(root: Path, kind: ServerKind) -> list[str]:
    if kind.name in ("NeoForge", "Forge"):  # They have no jar to start, only a script.
        return (
            ["cmd", "/c", "run.bat", "nogui"]
            if sys.platform == "win32"
            else ["sh", "run.sh", "nogui"]
        )
    jars = sorted(root.glob("*.jar"), key=lambda jar: -jar.stat().st_mtime)
    names = [jar.name for jar in jars if "install" not in jar.name.lower()]
    own = [name for name in names if name.lower().startswith(kind.name.lower())]
    jar = own[0] if own else names[0] if len(names) == 1 else "server.jar"
    return ["java", "-jar", jar, "nogui"]
