"""What players ask, and the ways to stop them: `ai log`, `ai unanswered`, `ai mute`, `ai pause`."""

from pathlib import Path

from bridge.conversations.question import QuestionEnded
from bridge.events import ConfigChanged, PlayerForgotten, PlayerJoined, RconConnected
from bridge.features.oversight import moderation, views
from bridge.features.oversight.recorder import Recorder
from bridge.features.oversight.settings import QUESTION_LOG
from bridge.host import Host


def setup(host: Host) -> None:
    recorder = Recorder(host)
    host.add_settings(QUESTION_LOG, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_commands(views.COMMANDS, recorder)
    host.add_commands(moderation.COMMANDS, host)
    host.on(QuestionEnded, recorder.record)
    host.on(PlayerForgotten, recorder.forget)
    if host.is_daemon:
        host.on(PlayerJoined, recorder.remind)
        host.on(RconConnected, recorder.tell_everyone)
        host.on(ConfigChanged, recorder.follow_settings)
    host.on_start(recorder.keep_pruning)
