"""Commands and triggers that are typed in the game, or in the server's own console."""

from bridge.events import ConsoleTyped, DaemonStopping, PlayerTyped
from bridge.features.chat.dispatcher import ChatDispatcher
from bridge.host import Host


def setup(host: Host) -> None:
    chat = ChatDispatcher(host)
    host.log_reader.wanted_words.append(chat.words)
    host.on(PlayerTyped, chat.on_player_line)
    host.on(ConsoleTyped, chat.on_console_line)
    host.on(DaemonStopping, chat.finish)
