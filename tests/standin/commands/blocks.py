"""`setblock` and `fill`. Blocks have no physics here, and no default state."""

import itertools
import math

from ..arguments import read_block, read_coordinates
from ..nbt import clone
from ..reader import CommandError, Reader
from ..source import Action, Source
from ..world import Block, BlockPlace, World
from .registry import command

MAX_FILL = 32768


@command("setblock")
def setblock(reader: Reader) -> Action:
    coordinates, block = reader.next(read_coordinates), reader.next(read_block)
    mode = _next_mode(reader)

    def run(source: Source) -> int:
        place = coordinates.block(source)
        if not _place(source.game.world, place, block, mode):
            raise CommandError("Could not set the block")
        source.announce(f"Changed the block at {', '.join(map(str, place[1:]))}")
        return 1

    return run


@command("fill")
def fill(reader: Reader) -> Action:
    first, second = reader.next(read_coordinates), reader.next(read_coordinates)
    block, mode = reader.next(read_block), _next_mode(reader)

    def run(source: Source) -> int:
        corners = zip(first.block(source)[1:], second.block(source)[1:], strict=True)
        xs, ys, zs = axes = [range(min(ends), max(ends) + 1) for ends in corners]
        if (size := math.prod(map(len, axes))) > MAX_FILL:
            raise CommandError(
                f"Too many blocks in the specified area (maximum {MAX_FILL}, specified {size})"
            )
        places = itertools.product([source.dimension], xs, ys, zs)
        changed = sum(_place(source.game.world, place, block, mode) for place in places)
        if not changed:
            raise CommandError("No blocks were filled")
        source.announce(f"Successfully filled {changed} block(s)")
        return changed

    return run


def _next_mode(reader: Reader) -> str:
    return reader.choice("destroy", "keep", "replace") if reader.has_more else "replace"


def _place(world: World, place: BlockPlace, block: Block, mode: str) -> bool:
    if world.block_at(place) == block or (mode == "keep" and place in world.blocks):
        return False
    if block.kind == "minecraft:air":
        world.blocks.pop(place, None)
    else:
        world.blocks[place] = block._replace(nbt=clone(block.nbt))
    return True
