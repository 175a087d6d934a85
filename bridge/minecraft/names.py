"""Works out which account a display name in chat belongs to."""

import re
from collections import Counter
from collections.abc import Container, Sequence

MAX_DISPLAY_NAME_LENGTH = 256
"""Limit: The length of a player's name in chat, with its ranks. A question under a longer name is
not answered."""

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
    """Return the online account that equals a display name without its rank, or None.

    The name must be no more than the account and a plain rank: `[VIP] Steve` or `Mod | Steve`.
    """
    names = (display_name, _RANKS_BEFORE_BARS.sub("", untagged(display_name)))
    return next((name for name in names if name in online), None)


def holds_account(name: str, account: str) -> bool:
    """Return True if a name contains the whole account: `Ann` is in `VIPAnn`, not in `Anna★`."""
    return bool(re.search(rf"(?<![a-z0-9_]){re.escape(account)}(?![A-Za-z0-9_])", name))


def pair_up(accounts: Sequence[str], listed: str) -> dict[str, str]:
    """Return the account of each display name in the reply to `list`, where that is certain.

    `accounts` are in the same order as the names.
    """
    shown = [name.strip() for name in listed.split(", ")]
    surplus = len(shown) - len(accounts)
    pairs = []
    for index, account in enumerate(accounts):
        candidates = shown[index : index + surplus + 1]
        if surplus:
            # A name with a comma shifts the others, which must then hold their account's name.
            candidates = [name for name in candidates if account in name]
        if len(candidates) == 1:
            pairs.append((candidates[0], account))
    counts = Counter(shown)
    return {name: account for name, account in pairs if name and counts[name] == 1}
