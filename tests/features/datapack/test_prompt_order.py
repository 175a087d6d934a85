import os.path

from tests.harness import write


def test_short_notes_come_before_whatever_a_pack_varies(author, provider):
    notes = "".join(f"Keep plot {number} tidy, and light it well.\n\n" for number in range(130))
    write(author.server.folder / "config" / "aidbwapi_knowledge" / "rules.md", notes[:5000])

    for name in ("Tom", "Ann"):
        author.call("ask", f'prompt:"{name}, any rules?",system:"You are {name}.",knowledge:true')

    tom, ann = (request.prompt for request in provider.requests)
    assert len(os.path.commonprefix([tom, ann])) >= 0.9 * len(tom)  # noqa: RUF071
