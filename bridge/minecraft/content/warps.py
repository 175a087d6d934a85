"""Reads the names of EssentialsX's warps."""

from pathlib import Path

import yaml

from bridge.minecraft.content.summary import plain_line
from bridge.minecraft.yaml_files import load_yaml


def warps_are_public(folder: Path) -> bool:
    """Return True unless EssentialsX asks for a permission for each warp.

    In that case, nothing on disk says who may know of which warp.
    """
    setting = load_yaml(folder.with_name("config.yml"), "replace")[1].get("per-warp-permission")
    return str(setting).lower() != "true"


def warp_name(text: str) -> str:
    """Return only the name from a warp's file. The rest says where it is, and whose."""
    try:
        return plain_line(yaml.load(text, yaml.BaseLoader)["name"], 40)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
