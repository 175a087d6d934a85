"""`dbwapi doctor`: checks each link, and goes on past a broken one."""

import platform
from collections.abc import Callable, Iterator

from bridge.common.errors import BridgeError
from bridge.common.files import cause
from bridge.common.paths import Paths
from bridge.common.text import Color, Reply, Span, Status, faint
from bridge.common.version import VERSION
from bridge.common.wording import count
from bridge.frontends.terminal import show
from bridge.minecraft.properties import Overrides
from bridge.setup import bridge_checks, server_checks
from bridge.setup.dialog import say
from bridge.setup.findings import Finding, Verdict, broken, for_public
from bridge.setup.survey import Survey

_CHECKS: dict[str, Callable[[Survey], Iterator[Finding]]] = {
    "Folder": server_checks.folder,
    "Log": server_checks.log,
    "RCON": server_checks.rcon,
    "Commands": server_checks.slash_commands,
    "Ops": server_checks.ops,
    "Settings": bridge_checks.settings,
    "Permissions": server_checks.permissions,
    "Keys": bridge_checks.keys,
    "Models": bridge_checks.models,
    "Knowledge": bridge_checks.knowledge,
    "Store": bridge_checks.store,
    "Datapack": server_checks.datapack,
    "Plugins": bridge_checks.plugins,
    "Bridge": bridge_checks.daemon,
}
_MARKS: dict[Verdict, tuple[str, Color]] = {
    Verdict.OK: ("ok  ", "green"),
    Verdict.NOTE: ("note", "gold"),
    Verdict.BROKEN: ("FAIL", "red"),
}
_LINK_WIDTH = max(map(len, _CHECKS))


def run_doctor(paths: Paths, overrides: Callable[[], Overrides], *, as_json: bool) -> int:
    """Return the exit code. Each finding is shown as it comes, since a model may be slow."""
    about = f"{VERSION}, Python {platform.python_version()}, {platform.system()}"
    if not as_json:
        say(faint(f"AI DataBase wAPI bridge {about}"))
    checks = []
    for link, finding in _examine(paths, overrides):
        checks.append({"link": link, **finding._asdict()})
        if not as_json:
            _show_finding(link, finding)
    faults = sum(check["verdict"] is Verdict.BROKEN for check in checks)
    summary = Span(f"{count(faults, 'thing')} to mend." if faults else "Nothing is broken.")
    status = Status.FAILED if faults else Status.OK
    show(Reply((summary,), status, {"about": about, "checks": checks}), as_json=as_json)
    return int(status)


def _examine(paths: Paths, overrides: Callable[[], Overrides]) -> Iterator[tuple[str, Finding]]:
    hosts: set[str] = set()

    def public(finding: Finding) -> Finding:
        text, mend = (for_public(words, paths.root, hosts) for words in finding[1:])
        return Finding(finding.verdict, text, mend)

    try:
        paths.check_is_server()
    except (BridgeError, OSError) as error:
        yield "Folder", public(_as_finding(error))
        return  # Every other link would fail for the same reason.
    try:
        given = overrides()
    except BridgeError as error:
        yield "RCON", public(_as_finding(error))
        given = Overrides()
    survey = Survey(paths, given)
    hosts |= survey.hosts
    obstacles = set()  # One broken file may stop several checks, but is one thing to mend.
    for link, check in _CHECKS.items():
        try:
            for finding in check(survey):
                yield link, public(finding)
        except (BridgeError, OSError) as error:
            if str(error) not in obstacles:
                yield link, public(_as_finding(error))
            obstacles.add(str(error))


def _as_finding(error: BridgeError | OSError) -> Finding:
    if isinstance(error, BridgeError):
        return broken(str(error))  # It names the next step itself.
    return broken(
        f"Cannot look at {error.filename}: {cause(error)}.",
        "Run this as the account that owns the server's folder.",
    )


def _show_finding(link: str, finding: Finding) -> None:
    mark, color = _MARKS[finding.verdict]
    label = f"{mark} {link:<{_LINK_WIDTH}} "
    say(Span(label, color), finding.text)
    if finding.mend:
        say(" " * len(label), Span(f"-> {finding.mend}", "yellow"))
