"""`config set` for a rented server, whose settings are in the bridge's own folder."""

from tests.harness import settings_path, shell_data


def test_a_setting_is_changed_with_no_bridge_and_while_the_link_is_down(wire, home, start_daemon):
    shell_data(home.folder, "config", "set", "maxLogFiles", "3")
    start_daemon(home)

    with wire.down():
        shell_data(home.folder, "config", "blocked", "add", "grief")

    assert shell_data(home.folder, "config", "get", "maxLogFiles")["value"] == 3
    assert shell_data(home.folder, "config", "blocked", "list") == ["grief"]
    assert 'blockedWords = ["grief"]' in settings_path(home.folder).read_text()
