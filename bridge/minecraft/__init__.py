"""The server as the bridge sees it: its folder, its log, RCON, its players and its text."""
