"""Lets admins see what players ask, and what they report, and stop them.

The commands are `ai log`, `ai reports`, `ai unanswered`, `ai mute`, `ai unmute`, `ai pause` and
`ai resume`.
"""

from pathlib import Path

from bridge.conversations.expiry import expire_hourly
from bridge.conversations.forgetting import PlayerForgotten
from bridge.conversations.question import QuestionEnded
from bridge.conversations.reporting import Reporting
from bridge.events import ConfigChanged, PlayerJoined, RconConnected
from bridge.features.oversight import log_view, moderation, report_view, unanswered_view
from bridge.features.oversight.inbox import ReportInbox
from bridge.features.oversight.recorder import Recorder
from bridge.features.oversight.settings import QUESTION_LOG
from bridge.host import Host


def setup(host: Host) -> None:
    """Register the commands and the `[questionLog]` settings, and record each question."""
    recorder = Recorder(host)
    host.add_settings(QUESTION_LOG, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_commands(log_view.COMMANDS, recorder)
    host.add_commands(report_view.COMMANDS, recorder)
    host.add_commands(unanswered_view.COMMANDS, unanswered_view.OpenTopics(recorder))
    host.add_commands(moderation.COMMANDS, host)
    host.shared(Reporting).inbox = ReportInbox(recorder)
    host.on(QuestionEnded, recorder.record)
    host.on(PlayerForgotten, recorder.forget)
    if host.is_daemon:
        host.on(PlayerJoined, recorder.notify_on_join)
        host.on(RconConnected, recorder.notify_online_players)
        host.on(ConfigChanged, recorder.apply_settings)
    host.on_start(lambda: expire_hourly(recorder.expire))
