"""Keeps files owned by the server's account, and keeps private files from other accounts."""

import contextlib
import os
import sys
from pathlib import Path


def give_to_owner(path: Path, now: os.stat_result, like: os.stat_result) -> None:
    """Give a file that root owns to the owner of `like`. `now` is the file's own status.

    Otherwise `sudo dbwapi ...` would leave files that the server's own account cannot use.
    """
    if sys.platform != "win32" and now.st_uid == 0 and like.st_uid != 0:
        os.chown(path, like.st_uid, like.st_gid)


def make_private(path: Path, like: Path | None = None) -> None:
    """Take away other accounts' access to a file or folder, if that is possible.

    On Windows, the owner of `like` keeps its access too.
    """
    # A read-only mount or another account's file cannot be fixed here. `dbwapi doctor` reports it.
    with contextlib.suppress(OSError):
        if not is_private(path):
            _restrict_access(path, like or path)


if sys.platform == "win32":
    from collections.abc import Iterator

    import pywintypes
    import win32api
    import win32security as security

    _SYSTEM = "S-1-5-18"
    # Administrators can take any file, as root can. The other two stand for a file's owner.
    _TRUSTED_ACCOUNTS = {"S-1-5-32-544", "S-1-3-0", "S-1-3-4"}
    _FILE = security.SE_FILE_OBJECT
    _ACCESS_LIST = security.DACL_SECURITY_INFORMATION

    def is_private(path: Path) -> bool:
        """Return True if the access list allows only this account, the owners and the system."""
        with _as_os_error(path):
            found = security.GetNamedSecurityInfo(str(path), _FILE, _ACCESS_LIST)
            rules = found.GetSecurityDescriptorDacl()
            if rules is None:  # A file with no access list allows everyone.
                return False
            allowed = {
                security.ConvertSidToStringSid(rule[-1])
                for rule in map(rules.GetAce, range(rules.GetAceCount()))
                if rule[0][0] == security.ACCESS_ALLOWED_ACE_TYPE
            }
            return allowed <= _allowed_accounts(path, path.parent) | _TRUSTED_ACCOUNTS

    def _restrict_access(path: Path, like: Path) -> None:
        """Replace the access list of a file, or of a folder and everything in it."""
        with _as_os_error(path):
            accounts = _allowed_accounts(like, path.parent)
            # A closed folder hides no file in it from someone who knows the file's name.
            contents = [*path.rglob("*")] if path.is_dir() else []
            for inner in [*contents, path]:
                inherited = "OICI" if inner.is_dir() else ""
                rules = "".join(f"(A;{inherited};FA;;;{account})" for account in accounts)
                wanted = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
                    f"D:P{rules}", security.SDDL_REVISION_1
                )
                security.SetFileSecurity(str(inner), _ACCESS_LIST, wanted)

    def _allowed_accounts(*owned: Path) -> set[str]:
        """Return the IDs of this account, the system's account and the owners of these paths."""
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
        """Turn an error from the Windows API into an OSError."""
        try:
            yield
        except pywintypes.error as error:
            raise OSError(0, error.strerror, str(path), error.winerror) from None

else:

    def is_private(path: Path) -> bool:
        """Return True if the mode gives the group and others no access."""
        return not path.stat().st_mode & 0o077

    def _restrict_access(path: Path, like: Path) -> None:
        """Remove the permissions of the group and others."""
        path.chmod(path.stat().st_mode & 0o700)
