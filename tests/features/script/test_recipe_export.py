"""The part of the KubeJS script that writes out the final recipes."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import shell, write
from tests.jars import mod, tea_house, write_files
from tests.knowledge.scripted import scripted

pytestmark = pytest.mark.slow

INDEX = "local/kubejs/export/dbwapi.json"


@pytest.fixture
def folder(make_server):
    if not shutil.which("rhino"):
        pytest.skip("needs Rhino: run scripts/install_peers.sh")
    folder = make_server("neoforge").folder
    write(folder / "mods" / "kubejs-neoforge-2101.7.2-build.1.jar", mod("kubejs", "KubeJS"))
    write(folder / "mods" / "tea.jar", tea_house())
    assert shell(folder, "script", "install").returncode == 0
    return folder


def on_rhino(folder, *fault):
    script = folder / "kubejs" / "server_scripts" / "dbwapi.js"
    rig = Path(__file__).with_name("export_on_rhino.js")
    command = [shutil.which("rhino"), "-version", "200", rig, script, *fault]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_recipes_are_written_over_several_ticks_and_the_bridge_reads_them(folder):
    reports = on_rhino(folder)

    assert reports[0] == [0, INDEX, None]
    assert reports[-1][1] == INDEX
    assert len({tick for tick, _path, _content in reports[1:]}) == 3
    write_files(folder, {path: content for _tick, path, content in reports})
    result = scripted(folder)
    assert result.kept == {f"tea:r{number}" for number in range(1200)} - {"tea:r7"}


@pytest.mark.parametrize("fault", ["class", "disk"])
def test_a_failure_is_one_warning_and_leaves_no_index(folder, fault):
    reports = on_rhino(folder, fault)

    assert [what for _tick, what, _detail in reports] == [INDEX, "warning"]
