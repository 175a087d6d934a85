"""Runs the `dbwapi doctor` checks and prints their findings."""

import contextlib
import platform
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from bridge.cli.doctor import bridge_checks, model_checks, reply_checks, server_checks
from bridge.cli.invocation import PROGRAM_PLACEHOLDER, SERVER_PLACEHOLDER, invocation
from bridge.cli.prompts import remark, show
from bridge.cli.server import chat_checks
from bridge.cli.server.findings import Finding, Verdict, broken
from bridge.cli.server.inspection import Inspection
from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.files import cannot_read
from bridge.common.i18n import N_, _, ngettext, sentence
from bridge.common.paths import Paths
from bridge.common.version import NAME, VERSION
from bridge.minecraft.properties import Overrides
from bridge.terminal.output import show_reply
from bridge.text.redaction import redact_for_public
from bridge.text.spans import Color, Reply, Span, Status, width

_CHECKS: dict[str, Callable[[Inspection], Iterator[Finding]]] = {
    N_("SFTP"): server_checks.check_sftp,
    N_("Folder"): server_checks.check_folder,
    N_("Log"): server_checks.check_log,
    N_("RCON"): server_checks.check_rcon,
    N_("Replies"): reply_checks.check_replies,
    N_("Commands"): server_checks.check_slash_commands,
    N_("Chat"): chat_checks.check_chat,
    N_("Ops"): server_checks.check_ops,
    N_("Settings"): bridge_checks.check_settings,
    N_("Permissions"): server_checks.check_permissions,
    N_("Keys"): bridge_checks.check_keys,
    N_("Models"): model_checks.check_models,
    N_("Knowledge"): bridge_checks.check_knowledge,
    N_("Store"): bridge_checks.check_store,
    N_("State"): bridge_checks.check_state,
    N_("Datapack"): server_checks.check_datapack,
    N_("Plugins"): bridge_checks.check_plugins,
    N_("Bridge"): bridge_checks.check_daemon,
}
_MARKS: dict[Verdict, tuple[str, Color]] = {
    Verdict.OK: (N_("ok"), "green"),
    Verdict.NOTE: (N_("note"), "gold"),
    Verdict.BROKEN: (N_("FAIL"), "red"),
}


def run_doctor(paths: Paths, overrides: Callable[[], Overrides], *, as_json: bool) -> int:
    """Run every check, print the findings and a summary, and return the exit code.

    Each finding is shown as it comes, since a model may be slow.
    """
    about = f"{VERSION}, Python {platform.python_version()}, {platform.system()}"
    if not as_json:
        show(Span(f"{NAME} {about}", "gray"))
    hints.set_command(redact_for_public(invocation(paths.root).for_public(), paths.root, set()))
    checks = []
    hosts: set[str] = set()
    for link, found in _run_checks(paths, overrides, hosts):
        text = redact_for_public(found.text, paths.root, hosts)
        fix = redact_for_public(found.mend, paths.root, hosts)
        finding = Finding(found.verdict, text, fix)
        checks.append({"link": link, **finding._asdict()})
        if not as_json:
            _show_finding(link, finding)
    if not as_json:
        _explain_placeholders(f"{check['text']} {check['mend']}" for check in checks)
    counts = Counter(check["verdict"] for check in checks)
    faults = counts[Verdict.BROKEN]
    summary = Span(_summary(faults, counts[Verdict.NOTE]))
    status = Status.FAILED if faults else Status.OK
    show_reply(Reply((summary,), status, {"about": about, "checks": checks}), as_json=as_json)
    return int(status)


def _run_checks(
    paths: Paths, overrides: Callable[[], Overrides], hosts: set[str]
) -> Iterator[tuple[str, Finding]]:
    """Yield each finding with the name of its check, and go on past a check that fails.

    This also adds to `hosts` the names that would give away where the server is.
    """
    try:
        paths.check_is_server()
    except (BridgeError, OSError) as error:
        yield "Folder", _as_finding(error)
        return  # Every other check would fail for the same reason.
    try:
        given = overrides()
    except BridgeError as error:
        yield "RCON", _as_finding(error)
        given = Overrides()
    server = Inspection(paths, given)
    hosts |= server.host_names()
    if server.link_problem:
        yield "SFTP", _as_finding(server.link_problem)
        return  # The local copy of the server's files cannot be trusted.
    seen = set()  # One broken file may stop several checks, but is reported once.
    with contextlib.closing(server.game.rcon):
        for link, check in _CHECKS.items():
            for finding in _run_check(check, server):
                if finding not in seen:
                    seen.add(finding)
                    yield link, finding


def _run_check(
    check: Callable[[Inspection], Iterator[Finding]], server: Inspection
) -> Iterator[Finding]:
    """Yield one check's findings. An expected error becomes a finding too."""
    try:
        yield from check(server)
    except (BridgeError, OSError) as error:
        yield _as_finding(error)


def _summary(faults: int, notes: int) -> str:
    """Return the last line, which counts the faults and the notes."""
    to_fix = ngettext("{count} problem to fix", "{count} problems to fix", faults)
    if not notes:
        return sentence(to_fix) if faults else _("Nothing is broken.")
    noted = ngettext("{count} note", "{count} notes", notes)
    if faults:
        return _("{to_fix}, and {notes}.", to_fix=to_fix, notes=noted)
    return _("Nothing is broken. See the {notes} above.", notes=noted)


def _as_finding(error: BridgeError | OSError) -> Finding:
    """Turn an error into a failed finding."""
    return broken(cannot_read(error.filename, error) if isinstance(error, OSError) else str(error))


def _show_finding(link: str, finding: Finding) -> None:
    """Print a finding in columns, with its fix on the next line."""
    mark, color = _MARKS[finding.verdict]
    label = _padded(mark, (word for word, _color in _MARKS.values())) + _padded(link, _CHECKS)
    # A text may come from the running bridge, so its hints were not noted in this process.
    text, fix = (hints.rewrite_all(part, hints.command()) for part in (finding.text, finding.mend))
    show(Span(label, color), text)
    if fix:
        show(" " * width(label), Span(f"-> {fix}", "yellow"))


def _explain_placeholders(texts: Iterable[str]) -> None:
    """If a hint in these texts was shown with a placeholder for a path, say what to put there."""
    command = hints.command()
    if all(hints.rewrite_all(text, command) == text for text in texts):
        return
    if SERVER_PLACEHOLDER in command:
        remark(
            "This report hides your paths. Replace {name} with the path of the server's folder.",
            name=SERVER_PLACEHOLDER,
        )
    if PROGRAM_PLACEHOLDER in command:
        remark(
            "This report hides your paths. Replace {name} with the folder that you typed to start "
            "this program.",
            name=PROGRAM_PLACEHOLDER,
        )


def _padded(word: str, others: Iterable[str]) -> str:
    """Translate a word, and pad it to one column more than the widest of the others."""
    translated = _(word)
    column_width = 1 + max(width(_(other)) for other in others)
    return translated + " " * (column_width - width(translated))
