"""Handles the commands and triggers that are typed in the game or in the server's console."""

from bridge.commands.command import Channel
from bridge.events import DaemonStopping
from bridge.features.chat.dispatcher import ChatDispatcher
from bridge.host import Host
from bridge.minecraft.loglines import ChatLine, ConsoleCommand, Reading, SlashCommand


def setup(host: Host) -> None:
    """Route chat lines, slash commands and console commands from the log to the dispatcher."""
    chat = host.shared(ChatDispatcher)
    host.log_reader.wanted_words.append(chat.wanted_words)
    host.on(ChatLine, lambda line: chat.dispatch(line.readings, Channel.CHAT))
    host.on(
        SlashCommand,
        lambda line: chat.dispatch([Reading(line.player_name, line.text)], Channel.SLASH),
    )
    host.on(ConsoleCommand, chat.dispatch_console)
    host.on(DaemonStopping, chat.finish)
