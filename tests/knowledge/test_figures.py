import pytest

from bridge.minecraft.content.figures import percent_text


@pytest.mark.parametrize(
    ("chance", "text"),
    [(0.125, "12.5%"), (0.00001, "0.001%"), (0.9996, "over 99.9%"), (1, "100%"), (10, "1000%")],
)
def test_a_chance_is_never_rounded_to_impossible_or_to_certain(chance, text):
    assert percent_text(chance) == text
