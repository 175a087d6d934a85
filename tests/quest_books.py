"""Builds made-up files of FTB Quests and FTB Teams."""

import json
import zlib

from tests.jars import write_files


def id_of(name):
    """Return the id that FTB would write for the quest, task or chapter with this name."""
    return f"7A000000{zlib.crc32(name.encode()):08X}"


def item_task(item, **more):
    return {"type": "item", "item": {"id": item, "count": 1}, **more}


def quest(title, *after, tasks=({"type": "checkmark"},), **more):
    """Return a quest that depends on `after`. Its tasks are named "<title> 1" and so on."""
    return {
        "id": id_of(title),
        "title": title,
        "dependencies": [id_of(name) for name in after],
        "tasks": [{"id": id_of(f"{title} {n}"), **task} for n, task in enumerate(tasks, start=1)],
        **more,
    }


def chapter(title, *quests, **more):
    return {"id": id_of(title), "title": title, "quests": list(quests), **more}


def write_book(server, *chapters, **settings):
    """Write a quest book. JSON is also valid in FTB's SNBT."""
    files = {"data.snbt": json.dumps(settings)}
    for index, one in enumerate(chapters):
        text = json.dumps({"order_index": index, **one}, ensure_ascii=False)
        files[f"chapters/{id_of(one['title'])}.snbt"] = text
    write_files(server / "config" / "ftbquests" / "quests", files)


def write_progress(world, team, *completed):
    """Write a team's file, in which these quests were completed in this order."""
    times = "\n".join(f"{id_of(name)}: {1000 + at}L" for at, name in enumerate(completed))
    text = f"{{\nlock: false\nstarted: {{\n{times}\n}}\ncompleted: {{\n{times}\n}}\n}}"
    write_files(world / "ftbquests", {f"{team}.snbt": text})


def write_party(world, party, ranks):
    lines = "\n".join(f'{player}: "{rank}"' for player, rank in ranks.items())
    text = f'{{\nid: "{party}"\ntype: "party"\nranks: {{\n{lines}\n}}\n}}'
    write_files(world / "ftbteams" / "party", {f"{party}.snbt": text})
