"""The language that each player has picked."""

from contextlib import AbstractContextManager

from bridge.common.i18n import languages, speaking
from bridge.state.database import State

_SECTION = "languages"


class PlayerLanguages:
    """Each player's chosen language, saved in the state."""

    def __init__(self, state: State) -> None:
        self._state = state
        picked = state.load(_SECTION, str)
        self._picked = {uuid: code for uuid, code in picked.items() if code in languages()}

    def pick(self, player_uuid: str, code: str) -> None:
        """Save a player's choice of language."""
        self._picked[player_uuid] = code
        self._state.put(_SECTION, player_uuid, code)

    def speaking_to(self, player_uuid: str) -> AbstractContextManager[None]:
        """Return a context that translates into this player's language, or else the server's."""
        return speaking(self._picked.get(player_uuid))
