"""Commands and triggers that are typed in the game, or in the server's own console."""

from bridge.commands.command import Channel
from bridge.events import DaemonStopping
from bridge.features.chat.dispatcher import ChatDispatcher
from bridge.host import Host
from bridge.minecraft.loglines import ChatLine, ConsoleCommand, Reading, SlashCommand


def setup(host: Host) -> None:
    chat = host.shared(ChatDispatcher)
    host.log_reader.wanted_words.append(chat.words)
    host.on(ChatLine, lambda line: chat.take(line.readings, Channel.CHAT))
    host.on(
        SlashCommand, lambda line: chat.take([Reading(line.player_name, line.text)], Channel.SLASH)
    )
    host.on(ConsoleCommand, chat.take_from_console)
    host.on(DaemonStopping, chat.finish)
