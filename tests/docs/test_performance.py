"""The benchmark's saved figures, from which the page on performance is generated."""

from tests.rigs.bench import results


def test_a_run_without_the_peers_or_the_data_does_not_replace_the_saved_one():
    saved = results.load()["chat"]

    assert not results.would_lose_figures("chat", saved)
    assert results.would_lose_figures("chat", saved[1:])
    assert results.would_lose_figures("chat", [row._replace(beside="") for row in saved])
