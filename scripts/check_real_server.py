"""Put the bridge's end-to-end checks to a real Minecraft server. See `--help`."""

from environment import run_rig

run_rig("real_server")
