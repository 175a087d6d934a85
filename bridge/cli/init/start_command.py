"""Guesses the command that starts the server, for the hint that `dbwapi init` ends with."""

import re
import sys
from pathlib import Path

from bridge.minecraft.server_kind import ServerKind

_IS_WINDOWS = sys.platform == "win32"


def start_command(root: Path, kind: ServerKind) -> list[str]:
    """Return the likeliest command to start this kind of server in this folder."""
    if kind.name in ("NeoForge", "Forge"):  # They have no jar to start, only a script.
        return _command_in_run_bat(root) if _IS_WINDOWS else ["sh", "run.sh", "nogui"]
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


def _command_in_run_bat(root: Path) -> list[str]:
    """Return Java with the argument files that run.bat gives it, or else run.bat itself.

    run.bat ends in `pause`, so the bridge would still wait for it after the server has stopped.
    """
    try:
        script = (root / "run.bat").read_text(errors="replace")
    except OSError:
        script = ""
    if found := re.search(r"@user_jvm_args\.txt @\S+win_args\.txt", script):
        return ["java", *found[0].split(), "nogui"]
    return ["cmd", "/c", "run.bat", "nogui"]
