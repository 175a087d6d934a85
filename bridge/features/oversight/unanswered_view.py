"""The command `ai unanswered`."""

import asyncio
import contextlib
import re
from typing import NamedTuple

from bridge.commands.command import Group, Sender
from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, ngettext
from bridge.common.player import Player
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
_SHOWN_ON_PAGE = 10


class _Searchable(NamedTuple):
    """A topic, with its words as the notes are searched for them."""

    topic: Topic
    words_by_stem: dict[str, str]


class OpenTopics:
    """Finds the topics that nothing covers yet.

    The grouping is kept for up to a minute while the words stay the same. The notes are checked
    each time, so that a topic goes as soon as it is covered.
    """

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._grouped: list[_Searchable] = []
        self._grouped_for: object = None

    async def most_asked(self, count: int) -> list[Topic]:
        """Return this many open topics, most asked first. The rest are not looked up."""
        await self._regroup_if_outdated()
        unchecked, knowledge = self._grouped, self.recorder.host.shared(Knowledge)
        topics: list[Topic] = []
        while unchecked and len(topics) < count:
            batch, unchecked = unchecked[:count], unchecked[count:]
            words = {stem: word for one in batch for stem, word in one.words_by_stem.items()}
            missing = set((await knowledge.uncovered_words(words)).values())
            topics += [left for one in batch for left in one.topic.still_open(missing)]
        return sorted(topics, key=_rank)[:count]

    async def _regroup_if_outdated(self) -> None:
        """Group the words again in a thread, if they have changed or some may have expired."""
        recorder, host = self.recorder, self.recorder.host
        inputs = recorder.words.revision, recorder.settings, host.clock() // _CACHED_SECONDS
        if inputs != self._grouped_for:
            players = await _known_players(host)
            self._grouped = await asyncio.to_thread(
                _group, recorder.words.readable(), recorder.shown_period(), players
            )
            self._grouped_for = inputs


def _group(
    searches: dict[str, list[Ask]], period: Period, players: list[Player]
) -> list[_Searchable]:
    """Return the topics of a period, most asked first. A player's name is never part of one."""
    names = {piece for player in players for piece in re.split(r"[\W_]", player.name.casefold())}
    topics = group_words(
        {
            word: frozenset(ask for ask in asks if period.holds(ask.time))
            for word, asks in searches.items()
            if word not in names
        }
    )
    terms = Terms()
    return [_Searchable(one, terms.words(" ".join(one.words))) for one in sorted(topics, key=_rank)]


def _rank(topic: Topic) -> tuple[int, int, list[str]]:
    """Return the key that sorts the most asked topic first."""
    return -topic.times, -topic.players, topic.words


@COMMANDS.command("ai unanswered", "List the topics that players ask about and no note covers")
async def show_unanswered(open_topics: OpenTopics, sender: Sender) -> Reply:
    recorder = open_topics.recorder
    await recorder.catch_up()
    topics = await open_topics.most_asked(row_limit(sender, on_page=_SHOWN_ON_PAGE))
    if not topics:
        empty = N_(
            "There are no unanswered topics. A topic is listed when two players ask about "
            "something that your notes do not cover."
        )
        return Reply.say(empty if recorder.settings.days else OFF, data=[])
    reply = Reply.say(
        "Players asked about these topics, which are not in your notes:",
        data=[*map(_topic_data, topics)],
    )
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


async def _known_players(host: Host) -> list[Player]:
    """Return the players who are online, and those in the server's cache if it can be read."""
    players = list(host.game.roster.online.values())
    with contextlib.suppress(ConfigError):
        players += await host.game.known_players()
    return players
