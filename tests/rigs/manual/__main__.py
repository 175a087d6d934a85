"""Rewrites the generated parts of the manual, and names the pages that changed."""

from tests.harness import ROOT
from tests.rigs.manual import PAGES, regenerate

for page in PAGES:
    text = regenerate(page)
    if text != page.read_text("utf-8"):
        page.write_text(text, "utf-8", newline="\n")
        print(f"Updated {page.relative_to(ROOT)}")
