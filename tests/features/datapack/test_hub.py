"""A datapack on a server whose provider is a hub, which the mock provider plays."""

from tests.harness import write_keys

TOKEN = "dbw_0123456789abcdef0123456789abcdef0123456789abcdef"


def test_a_hub_is_told_a_datapacks_player_and_its_refusals_reach_the_pack(make_author, provider):
    author = make_author(bridge=False)
    hub = {"apiUrl": provider.url, "apiKey": TOKEN, "models": [{"name": "auto"}]}
    write_keys(author.server.folder, hub=hub)
    author.start_bridge()
    steve = author.server.join("Steve")
    provider.replies(
        (403, {}, {"error": {"code": "player_muted"}}),
        (429, {}, {"error": {"code": "player_daily_limit", "retry_after": 3600}}),
        "For nobody",
    )

    refusals = [author.call("ask", 'prompt:"Hello"', steve)["error"] for _ in range(2)]
    for_nobody = author.call("ask", 'prompt:"Hello"')

    assert refusals == ["MUTED", "RATE_LIMITED"]
    assert "error" not in for_nobody
    names = [request.headers.get("dbwapi-player-name") for request in provider.requests]
    assert names == ["Steve", "Steve", None]
