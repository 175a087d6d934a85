"""Try the bridge with no Minecraft server and no key. See `--help`."""

from environment import run_rig

run_rig("demo")
