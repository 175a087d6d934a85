"""What a bridge and its hub tell each other: who is asking, and why a player is refused.

A hub is another bridge, whose gateway this one uses as a provider. Both ends of the exchange are
here, so that they cannot drift apart.
"""

import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from bridge.ai.outcomes import Outcome, Result
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.common.i18n import N_, _
from bridge.common.player import Player, as_uuid
from bridge.config.keynames import Provider
from bridge.ledger.ledger import Reservation

MAX_IDENTITY_LENGTH = 64
"""Limit: The length of a player's name, a persona or a question's id in a header that is sent to a
hub. The hub replies with HTTP 400. A bridge shortens these values before it sends them."""

PLAYER_UUID = "Dbwapi-Player-Uuid"
PLAYER_NAME = "Dbwapi-Player-Name"
PERSONA = "Dbwapi-Persona"
QUESTION = "Dbwapi-Question"

MUTED = "player_muted"
OUT_OF_QUESTIONS = "player_daily_limit"
OUT_OF_TOKENS = "player_daily_tokens"

_NO_QUESTIONS_LEFT = N_("You have reached today's limit of questions. Try again in {wait}.")
_NO_TOKENS_LEFT = N_("You have reached today's limit of tokens. Try again in {wait}.")
_TOKEN_PREFIX = "dbw_"
_TOKEN_BYTES = 24
_TOKEN = re.compile(f"{_TOKEN_PREFIX}[0-9a-f]{{{2 * _TOKEN_BYTES}}}")
_BELIEVABLE_WAIT_SECONDS = 10 * 365 * 86_400


class Identity(NamedTuple):
    """Whom a request to a hub is for."""

    player: Player
    """The name is empty if it is not known, as when a datapack's player has left."""
    persona: str
    """The prefix of the persona that was asked, if any."""
    question_id: str
    """The same for all the requests of one question, or empty if the request stands alone."""


def new_token() -> str:
    """Return a random gateway token, in the form by which `is_hub` knows one."""
    return _TOKEN_PREFIX + secrets.token_hex(_TOKEN_BYTES)


def is_hub(provider: Provider) -> bool:
    """Return True if a provider's key is a gateway token.

    The admin chooses the key, so nothing that a provider says can make it a hub. The first
    request also needs no handshake.
    """
    return bool(_TOKEN.fullmatch(provider.key.reveal()))


def identity_headers(provider: Provider, reservation: Reservation) -> dict[str, str]:
    """Return the headers that tell a hub who is asking. Any other provider gets none."""
    asker = reservation.asker
    if not (is_hub(provider) and as_uuid(asker.player_uuid)):
        return {}
    personas = (limit.account.name for limit in reservation.limits if limit.account.player_uuid)
    return {
        PLAYER_UUID: asker.player_uuid,
        PLAYER_NAME: _encode(asker.player_name),
        PERSONA: _encode(next(personas, asker.source)),
        QUESTION: reservation.id,
    }


def read_identity(headers: Mapping[str, str]) -> Identity | None:
    """Return whom a request is for, or None if it does not say. Raises ValueError."""
    if not any(name in headers for name in (PLAYER_UUID, PLAYER_NAME, PERSONA, QUESTION)):
        return None
    uuid = as_uuid(_decode(headers, PLAYER_UUID))
    if not uuid:
        raise ValueError(f"{PLAYER_UUID} must be the player's UUID")
    player = Player(_decode(headers, PLAYER_NAME), uuid)
    return Identity(player, _decode(headers, PERSONA), _decode(headers, QUESTION))


def code_of_limit(error: LimitError) -> str:
    """Return the error code that says which of a player's daily limits was reached."""
    return OUT_OF_TOKENS if error.used_up == "tokens" else OUT_OF_QUESTIONS


def with_player_refusal(result: Result) -> Result:
    """Return a hub's result, marked as a refusal if it is about the player and not the hub.

    Only the code and the wait are read. The words are ours, so they can be translated.
    """
    code, seconds = str(result.error.get("code")), result.error.get("retry_after")
    wait = None
    if isinstance(seconds, int | float) and 0 < seconds < _BELIEVABLE_WAIT_SECONDS:
        wait = seconds
    refusal: AiError | LimitError
    if code == MUTED:
        message = _(
            "This player is muted on the hub. To unmute the player, run dbwapi ai unmute on the "
            "hub."
        )
        refusal = AiError(AiErrorKind.MUTED, message, wait)
    elif code == OUT_OF_QUESTIONS and wait:
        refusal = LimitError(_NO_QUESTIONS_LEFT, wait, used_up="requests")
    elif code == OUT_OF_TOKENS and wait:
        refusal = LimitError(_NO_TOKENS_LEFT, wait, used_up="tokens")
    else:
        return result
    return replace(result, outcome=Outcome.REFUSED, player_refusal=refusal)


def _encode(text: str) -> str:
    """Return text as a header's value, without anything that `_decode` would reject."""
    printable = "".join(filter(str.isprintable, text))
    return quote(printable.strip()[:MAX_IDENTITY_LENGTH], safe="")


def _decode(headers: Mapping[str, str], name: str) -> str:
    """Return a header's text, which is empty if the header is missing. Raises ValueError."""
    problem = (
        f"{name} must be up to {MAX_IDENTITY_LENGTH} printable characters, in percent-encoded UTF-8"
    )
    try:
        text = unquote(headers.get(name, ""), errors="strict").strip()
    except UnicodeDecodeError:
        raise ValueError(problem) from None
    if len(text) > MAX_IDENTITY_LENGTH or not text.isprintable():
        raise ValueError(problem)
    return text
