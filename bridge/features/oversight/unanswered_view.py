"""The command `ai unanswered`."""

import asyncio
import contextlib
import re

from bridge.commands.command import Group, Sender
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, ngettext
from bridge.features.oversight.listing import OFF, row_limit, teach_link
from bridge.features.oversight.period import Period
from bridge.features.oversight.recorder import Recorder
from bridge.features.oversight.search_words import Ask
from bridge.features.oversight.topics import Topic, group_words
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.knowledge.terms import Terms
from bridge.text.spans import Part, Reply, value

COMMANDS = Group()

_CACHED_SECONDS = 60


class OpenTopics:
    """Finds the topics that nothing covers yet.

    The grouping is kept for up to a minute while the words stay the same. The notes are checked
    each time, so that a topic goes as soon as it is covered.
    """

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._grouped: list[Topic] = []
        self._words_by_stem: dict[str, str] = {}
        self._grouped_for: object = None

    async def most_asked(self) -> list[Topic]:
        """Return the open topics, with the most asked first."""
        await self._regroup_if_outdated()
        grouped, knowledge = self._grouped, self.recorder.host.shared(Knowledge)
        missing = set((await knowledge.uncovered_words(self._words_by_stem)).values())
        topics = [left for topic in grouped for left in topic.still_open(missing)]
        return sorted(topics, key=lambda topic: (-topic.times, -topic.players, topic.words))

    async def _regroup_if_outdated(self) -> None:
        """Group the words, covered or not. A player's name is never part of a topic."""
        recorder, host = self.recorder, self.recorder.host
        inputs = recorder.words.revision, recorder.settings, host.clock() // _CACHED_SECONDS
        if inputs != self._grouped_for:
            names = await _words_of_player_names(host)
            searches = {
                word: asks for word, asks in recorder.words.readable().items() if word not in names
            }
            self._grouped, self._words_by_stem = await asyncio.to_thread(
                _group, searches, recorder.shown_period()
            )
            self._grouped_for = inputs


def _group(searches: dict[str, list[Ask]], period: Period) -> tuple[list[Topic], dict[str, str]]:
    """Return the topics of a period's searches, and all of their words by stem."""
    topics = group_words(
        {
            word: frozenset(ask for ask in asks if period.holds(ask.time))
            for word, asks in searches.items()
        }
    )
    return topics, Terms().words(" ".join(word for topic in topics for word in topic.words))


@COMMANDS.command("ai unanswered", "List the topics that players ask about and no note covers")
async def show_unanswered(open_topics: OpenTopics, sender: Sender) -> Reply:
    recorder = open_topics.recorder
    await recorder.catch_up()
    topics = (await open_topics.most_asked())[: row_limit(sender)]
    if not topics:
        empty = N_("No topic is open. One shows here when two players ask what no note covers.")
        return Reply.say(empty if recorder.settings.days else OFF, data=[])
    reply = Reply.say("Asked about, but not in your notes:", data=[*map(_topic_data, topics)])
    return reply.lines(_topic_line(topic, sender) for topic in topics)


def _topic_data(topic: Topic) -> dict[str, object]:
    """Return a topic as `--json` shows it."""
    return {
        "word": topic.words[0],
        "times": topic.times,
        "players": topic.players,
        "words": topic.words,
        "topic": " ".join(topic.words),
    }


def _topic_line(topic: Topic, sender: Sender) -> list[Part]:
    """Format a topic: its words, how much it is asked, and in the game a link to answer it."""
    words = " ".join(topic.words)
    line: list[Part] = [
        value(words),
        ": ",
        ngettext("{count} question", "{count} questions", topic.times),
        ", ",
        ngettext("{count} player", "{count} players", topic.players),
    ]
    return [*line, " ", teach_link(sender, words)] if sender.player else line


async def _words_of_player_names(host: Host) -> set[str]:
    """Return the known players' names, split into words as a search splits them."""
    players = list(host.game.roster.online.values())
    with contextlib.suppress(ConfigError):
        players += await host.game.known_players()
    return {piece for player in players for piece in re.split(r"[\W_]", player.name.casefold())}
