"""Bring each file in bridge/locales/ up to date with the messages in the code.

python scripts/update_translations.py [CODE of a new language, such as de]
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from bridge.common.i18n import LOCALES
from tests.harness import ROOT

_EXTRACT = ["-m", "babel.messages.frontend", "-q", "extract", "-F", "pyproject.toml", "-c", "NOTE:"]


def extract() -> Catalog:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "messages.pot")
        command = [sys.executable, *_EXTRACT, "--sort-by-file", "-o", str(path), "."]
        subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
        return read_po(io.BytesIO(path.read_bytes()))


def read(code: str) -> Catalog:
    if not (path := LOCALES / f"{code}.po").exists():
        return Catalog(locale=code, fuzzy=False)
    return read_po(io.BytesIO(path.read_bytes()), locale=code)


def update(code: str, template: Catalog) -> None:
    """Of the header only what gettext reads is kept, so that a run changes nothing by itself."""
    catalog, body = read(code), io.BytesIO()
    catalog.update(template, no_fuzzy_matching=True)
    for message in catalog:
        message.flags &= {"fuzzy"}
    write_po(body, catalog, width=0, no_location=True, omit_header=True, ignore_obsolete=True)
    note = catalog.header_comment if (LOCALES / f"{code}.po").exists() else f"# {code}"
    header = (
        f'{note}\nmsgid ""\nmsgstr ""\n"Language: {code}\\n"\n'
        f'"Content-Type: text/plain; charset=utf-8\\n"\n'
        f'"Plural-Forms: {catalog.plural_forms}\\n"\n\n'
    )
    (LOCALES / f"{code}.po").write_bytes(header.encode() + body.getvalue().rstrip() + b"\n")
    left = sum(not all(m.string if m.pluralizable else [m.string]) for m in catalog if m.id)
    print(f"{code}.po: {left} of {len(catalog)} messages left to translate")


if __name__ == "__main__":
    template = extract()
    for code in sorted(
        {
            *(code.replace("-", "_") for code in sys.argv[1:]),
            *(path.stem for path in LOCALES.glob("*.po")),
        }
    ):
        update(code, template)
