"""The rules on where code lives that import-linter cannot state."""

from bridge.features import FEATURES
from tests.harness import ROOT


def test_no_feature_has_the_name_of_a_core_package():
    core = {path.stem for path in (ROOT / "bridge").iterdir()}

    assert core & set(FEATURES) == set()
