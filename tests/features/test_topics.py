from bridge.features.oversight.search_words import Ask
from bridge.features.oversight.topics import group_words


def topics_of(*questions):
    """Group the words of questions that are given as `player: word word`."""
    asks = {}
    for time, question in enumerate(questions):
        player, _, words = question.partition(": ")
        for word in words.split():
            asks[word] = asks.get(word, frozenset()) | {Ask(player, time)}
    return group_words(asks)


def rows(topics):
    return [(" ".join(topic.words), topic.times, topic.players) for topic in topics]


def test_words_that_are_asked_together_are_one_topic_and_a_question_counts_once():
    topics = topics_of("a: land claim", "b: claim land", "c: claim", "a: casino", "b: casino")

    assert rows(topics) == [("claim land", 3, 3), ("casino", 2, 2)]


def test_a_pair_of_words_that_only_one_player_used_is_not_shown_as_a_pair():
    topics = topics_of("a: dupe diamonds", "a: dupe diamonds", "b: dupe", "c: diamonds")

    assert [topic.words for topic in topics] == [["diamonds"], ["dupe"]]


def test_a_topic_goes_once_half_of_its_words_are_covered():
    (topic,) = topics_of("a: land claim plot", "b: claim land plot")

    assert rows(topic.still_open({"land", "claim"})) == [("claim land", 2, 2)]
    assert topic.still_open({"land"}) == []


def test_a_word_that_is_also_asked_without_the_covered_one_stays():
    (topic,) = topics_of("a: buy casino", "b: buy casino", "c: casino", "d: casino")

    assert rows(topic.still_open({"casino"})) == [("casino", 2, 2)]
