"""What a name in chat says of whose it is."""

import re
from collections import Counter
from collections.abc import Container, Sequence

MAX_DISPLAY_NAME_LENGTH = 256

# Round brackets after a name are as likely a remark, as in `Steve (fan)`, as a rank.
_TAG = re.compile(r"\[[^\]]*]|【[^】]*】")
_RANKS = re.compile(r"^(?:\s*(?:\([^)]*\)|\{[^}]*}))+")
_RANKS_BEFORE_BARS = re.compile(r"^(?:(?:[^\s|:>»›→➤➜▶⇒]++ ?){0,2}\| ?)+")


def untagged(display_name: str) -> str:
    """Drop the tags in brackets, which come and go with a rank, a channel or being away."""
    if len(display_name) > MAX_DISPLAY_NAME_LENGTH:  # Tags that never close take quadratic time.
        return ""
    bare = " ".join(_RANKS.sub("", _TAG.sub(" ", display_name)).split())
    return bare or display_name


def author(display_name: str, online: Container[str]) -> str | None:
    """Return the account, if the name is no more than that and a plain rank, such as
    `[VIP] Steve` or `Mod | Steve`."""
    names = (display_name, _RANKS_BEFORE_BARS.sub("", untagged(display_name)))
    return next((name for name in names if name in online), None)


def holds_account(name: str, account: str) -> bool:
    """Whether it is in the name whole: `Anna★` does not hold `Ann`, but `VIPAnn` does."""
    return bool(re.search(rf"(?<![a-z0-9_]){re.escape(account)}(?![A-Za-z0-9_])", name))


def pair_up(accounts: Sequence[str], listed: str) -> dict[str, str]:
    """Return whose each name in the text of `list` is. `accounts` are in the same order."""
    shown, pairs = [name.strip() for name in listed.split(", ")], []
    surplus = len(shown) - len(accounts)
    for place, account in enumerate(accounts):
        # A name with a comma shifts the others, which must then hold their account's name.
        own = [
            name for name in shown[place : place + surplus + 1] if not surplus or account in name
        ]
        pairs += [(own[0], account)] if len(own) == 1 else []
    counts = Counter(shown)
    return {name: account for name, account in pairs if name and counts[name] == 1}
