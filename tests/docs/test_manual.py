"""The manual stays true to the code, its links work, and it stays short."""

import re

import pytest

from tests.harness import ROOT
from tests.rigs.manual import DOCS, GENERATED_PART, PAGES, regenerate
from tests.rigs.manual.limits import find_limits

ALL_PAGES = [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links_in(page):
    """Return the file and the anchor of each link that stays inside the project."""
    links = [link.partition("#") for link in re.findall(r"]\(([^):]+)\)", prose_of(page))]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in links]


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def count_words(page):
    """Count all that stands between spaces, examples too, and leave out only generated tables."""
    text = GENERATED_PART.sub(
        lambda part: re.sub(r"(?m)^\|.*", "", part[2]), page.read_text("utf-8")
    )
    return len(text.split())


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_generated_parts_are_up_to_date(page):
    assert page.read_text("utf-8") == regenerate(page), "Run python scripts/update_docs.py."


@pytest.mark.parametrize("page", ALL_PAGES, ids=name_of)
def test_each_link_leads_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links_in(page)
        if not target.exists() or (anchor and anchor not in anchors_in(target))
    ]

    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links_in(ROOT / "README.md")}

    assert [name_of(page) for page in DOCS.rglob("*.md") if page not in linked] == []


def test_each_page_that_the_code_names_exists():
    named = {
        name
        for folder in ("bridge", "config", "deploy", "scripts")
        for path in (ROOT / folder).rglob("*")
        if path.is_file()
        for name in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())
        if path.suffix != ".pyc"
    }

    assert named
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []


def test_the_guide_and_the_manual_stay_short():
    assert count_words(DOCS / "guide.md") < 4_000
    assert sum(map(count_words, PAGES)) < 20_000


def test_each_constant_that_is_named_as_a_limit_is_described_as_one():
    described = {limit.name for limit in find_limits() if limit.what and limit.beyond}
    named = {
        name
        for path in (ROOT / "bridge").rglob("*.py")
        for name in re.findall(r"(?m)^(_?(?:MAX|MOST|LONGEST)_[A-Z_]+) =", path.read_text("utf-8"))
    }

    assert named - described == set()
