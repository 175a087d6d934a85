"""Reads the captions of Ponder's animated scenes, which Create and its add-ons have."""

import re
from collections import defaultdict
from collections.abc import Iterator

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.reader import Content

_CAPTION_KEY = re.compile(r"(([\w-]+)\.ponder\.([\w.]+))\.text_(\d{1,3})")
_SPLIT_SENTENCE = re.compile(r"(?:\.{3}|…)\n(?:\.{3}|…)? ?|\n(?:\.{3}|…) ?")
_WORDS_IN_LABEL = 2


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield a page for each scene, with its captions in the order that they are shown."""
    names = content.names
    scenes = defaultdict[tuple[str, ...], dict[int, str]](dict)
    for key, caption in names.words[ENGLISH].items():
        found = _CAPTION_KEY.fullmatch(key)
        if found and not _is_label(caption):
            scenes[found.group(1, 2, 3)][int(found[4])] = key
    # An item's main scene has the item's id, so it sorts before others such as `shaft_casing`.
    for (prefix, mod, scene), keys in sorted(scenes.items()):
        header = f"{prefix}.header"
        english_title = names.text(header)
        if not english_title:
            continue
        things = subjects.items([f"{mod}:{scene}"]) or subjects.named_in(mod, english_title)
        for language in LANGUAGES:
            captions = (names.text(keys[number], language) or "" for number in sorted(keys))
            text = _SPLIT_SENTENCE.sub("... ", markup.plain_text("\n".join(captions)))
            title = markup.plain_text(names.text(header, language) or "")
            yield Page(subjects.mod_name(mod), title, text, language, tuple(things), mod)


def _is_label(caption: str) -> bool:
    """Return True for a caption such as "16 RPM", which means nothing without the picture."""
    return len(caption.split()) <= _WORDS_IN_LABEL and caption[-1:].isalnum() and caption[0] != "."
