"""Builds the catalog. It runs as a process of its own, so the daemon neither stalls nor grows."""

import contextlib
import faulthandler
import functools
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from bridge.common.i18n import _, set_server_language
from bridge.knowledge.catalog.file import FORMAT, BuildJob
from bridge.knowledge.catalog.guide_writer import write_guides
from bridge.knowledge.catalog.names import write_names
from bridge.knowledge.catalog.origins import write_origins
from bridge.knowledge.catalog.quests import write_quests
from bridge.knowledge.catalog.recipes import write_recipes
from bridge.knowledge.catalog.scripts import write_script_changes
from bridge.knowledge.planning.efforts import Efforts
from bridge.minecraft.content.guides.reader import read_guides
from bridge.minecraft.content.origins.reader import read_origins
from bridge.minecraft.content.quests.pages import quest_pages
from bridge.minecraft.content.quests.reader import read_quests
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.reader import read_recipes
from bridge.minecraft.content.scripts.effects import ScriptEffects
from bridge.minecraft.content.scripts.export import apply_export
from bridge.minecraft.content.sources import Source

# A folder gets this many times a jar's time limit, because thousands of small files open slowly.
_FOLDER_TIME_FACTOR = 6

# The file needs no journal, because it is only a draft until it is complete.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA user_version = {FORMAT};
CREATE TABLE about (stamp BLOB, summary BLOB);
"""


def build(job: BuildJob, file: Path) -> None:
    """Read the job's sources, and write a catalog of them into an empty file."""
    inputs = job.inputs
    root = Path(os.fsdecode(inputs.root))
    set_server_language(inputs.language)
    sources = [source for at, source in enumerate(inputs.sources) if at not in job.left_out]

    with _time_limit(job) as on_source:
        content = Content(root, inputs.server, sources, on_source)
        scripts = ScriptEffects(content, apply_export(content), inputs.sources)
        all_recipes = list(read_recipes(content))
        recipes = scripts.unchanged(all_recipes)
        quest_book = read_quests(content)
        quests = list(quest_pages(quest_book))
        pages = list(read_guides(content))
        origins = read_origins(content, all_recipes, scripts.loot)

    summary = content.finish_summary()
    for at in job.left_out:
        summary.gave_up = True
        summary.files[inputs.sources[at].name(root)] = _(
            "reading it took too long or crashed. To try again, run dbwapi reload"
        )

    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.executescript(_SCHEMA)
        write_recipes(database, recipes, Efforts(content, recipes, origins))
        mentioned = {thing for recipe in all_recipes for thing in recipe.things()}
        write_script_changes(database, scripts.changes)
        write_guides(database, content, quests + pages)
        write_quests(database, quest_book, content.names)
        mentioned |= write_origins(database, origins)
        write_names(database, content, mentioned)
        about = inputs.fingerprint, msgspec.json.encode(summary)
        database.execute("INSERT INTO about VALUES (?, ?)", about)


@contextlib.contextmanager
def _time_limit(job: BuildJob) -> Iterator[Callable[[Source], None]]:
    """Yield a function to call with each source. It prints its index, and exits if it takes long.

    A pack's own regular expression may never end. The daemon then runs the builder again without
    the source that was printed last.
    """
    indexes = {source: index for index, source in enumerate(job.inputs.sources)}

    @functools.lru_cache(maxsize=1)  # A repeated call for the same source must not reset its timer.
    def start_source(source: Source) -> None:
        print(f"source {indexes[source]}", flush=True)
        seconds = job.seconds_per_jar * (_FOLDER_TIME_FACTOR if source.file.is_dir() else 1)
        faulthandler.dump_traceback_later(seconds, exit=True)

    yield start_source
    faulthandler.cancel_dump_traceback_later()
    print("source none", flush=True)


def main(file: str) -> None:
    """Build the catalog for the job that standard input holds as JSON."""
    build(msgspec.json.decode(sys.stdin.buffer.read(), type=BuildJob), Path(file))
