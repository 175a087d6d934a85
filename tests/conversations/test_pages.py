"""A translated name stays whole from one page to the next."""

import pytest

from bridge.conversations import pages
from bridge.text.spans import Span

NAME = Span("Block of Raw Iron", translate="block.minecraft.raw_iron_block")


@pytest.mark.parametrize("lead", range(1, 20, 3))
def test_a_page_does_not_end_inside_a_translated_name(lead):
    answer = [Span("x" * lead), *[NAME, Span(",")] * 200]

    split = pages.split(answer)

    assert len(split) > 1
    assert [span for page in split for span in page] == answer


def test_a_name_that_has_to_be_cut_is_no_longer_translated():
    split = pages.split([NAME._replace(text="word " * 400)])

    assert len(split) > 1
    assert {span.translate for page in split for span in page} == {None}
    assert pages.after([NAME], len("Block")) == [Span("of Raw Iron")]
