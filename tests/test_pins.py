"""CI installs an exact version of every dependency, and the pins name no host."""

import itertools
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.harness import PINS, ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
DEPENDENCIES = [
    *PYPROJECT["build-system"]["requires"],
    *PYPROJECT["project"]["dependencies"],
    *itertools.chain(*PYPROJECT["project"]["optional-dependencies"].values()),
]
PIN = re.compile(r"([\w.-]+)==([\w.]+)( ; [^/@]+)?")
LINES = [line for line in PINS.read_text("utf-8").splitlines() if not line.startswith("#")]


def test_each_pin_is_a_name_and_an_exact_version():
    assert [line for line in LINES if not PIN.fullmatch(line)] == []
    assert "://" not in PINS.read_text("utf-8")


@pytest.mark.parametrize("dependency", DEPENDENCIES)
def test_each_dependency_has_a_pin_that_it_allows(dependency):
    wanted = Requirement(dependency)
    pins = [PIN.match(line) for line in LINES]
    versions = [pin[2] for pin in pins if pin[1] == canonicalize_name(wanted.name)]

    assert list(wanted.specifier.filter(versions)), "Run python scripts/update_pins.py"
