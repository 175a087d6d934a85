"""Keeps files with the account that owns the server, and private ones from all others."""

import contextlib
import os
import sys
from pathlib import Path


def give_to_owner(path: Path, now: os.stat_result, like: os.stat_result) -> None:
    """Keep `sudo dbwapi ...` from leaving files that the server's own account cannot use."""
    if sys.platform != "win32" and now.st_uid == 0 and like.st_uid != 0:
        os.chown(path, like.st_uid, like.st_gid)


def make_private(path: Path, like: Path | None = None) -> None:
    """On Windows, the owner of `like` keeps its access too."""
    # A read-only mount or another's file cannot be mended here; `dbwapi doctor` reports it.
    with contextlib.suppress(OSError):
        if not is_private(path):
            _shut_others_out(path, like or path)


if sys.platform == "win32":
    from collections.abc import Iterator

    import pywintypes
    import win32api
    import win32security as security

    _SYSTEM = "S-1-5-18"
    # Administrators can take any file, as root can. The other two stand for a file's owner.
    _HARMLESS = {"S-1-5-32-544", "S-1-3-0", "S-1-3-4"}
    _FILE, _ACCESS_LIST = security.SE_FILE_OBJECT, security.DACL_SECURITY_INFORMATION

    def is_private(path: Path) -> bool:
        with _as_os_error(path):
            found = security.GetNamedSecurityInfo(str(path), _FILE, _ACCESS_LIST)
            if (rules := found.GetSecurityDescriptorDacl()) is None:  # Which allows everyone.
                return False
            allowed = {
                security.ConvertSidToStringSid(rule[-1])
                for rule in map(rules.GetAce, range(rules.GetAceCount()))
                if rule[0][0] == security.ACCESS_ALLOWED_ACE_TYPE
            }
            return allowed <= _accounts(path, path.parent) | _HARMLESS

    def _shut_others_out(path: Path, like: Path) -> None:
        with _as_os_error(path):
            accounts = _accounts(like, path.parent)
            # A closed folder hides no file in it from someone who knows the file's name.
            for inner in [*path.rglob("*"), path] if path.is_dir() else [path]:
                inherited = "OICI" if inner.is_dir() else ""
                rules = "".join(f"(A;{inherited};FA;;;{account})" for account in accounts)
                wanted = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
                    f"D:P{rules}", security.SDDL_REVISION_1
                )
                security.SetFileSecurity(str(inner), _ACCESS_LIST, wanted)

    def _accounts(*owned: Path) -> set[str]:
        """Return this account, the system's, and the owners of these."""
        token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
        accounts = [security.GetTokenInformation(token, security.TokenUser)[0]]
        for path in owned:
            found = security.GetNamedSecurityInfo(
                str(path), _FILE, security.OWNER_SECURITY_INFORMATION
            )
            accounts.append(found.GetSecurityDescriptorOwner())
        return {_SYSTEM, *map(security.ConvertSidToStringSid, filter(None, accounts))}

    @contextlib.contextmanager
    def _as_os_error(path: Path) -> Iterator[None]:
        try:
            yield
        except pywintypes.error as error:
            raise OSError(0, error.strerror, str(path), error.winerror) from None

else:

    def is_private(path: Path) -> bool:
        return not path.stat().st_mode & 0o077

    def _shut_others_out(path: Path, like: Path) -> None:
        path.chmod(path.stat().st_mode & 0o700)
