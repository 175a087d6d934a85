"""A real model on this machine: llama.cpp's `llama-server`, with a SmolLM2 model.

`python -m tests.rigs.local_model` installs both, with the smallest model.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from collections.abc import Iterator
from pathlib import Path

from tests.ports import free_port

CACHE = Path(os.environ.get("DBWAPI_PEERS") or Path.home() / ".cache" / "aidbwapi-bridge")
SMALLEST = "SmolLM2-135M-Instruct"
DOWNLOADS = {
    SMALLEST: "270 MB",
    "SmolLM2-360M-Instruct": "730 MB",
    "SmolLM2-1.7B-Instruct": "3.4 GB",
}

_START_SECONDS = 120


class NoModelError(Exception):
    pass


def find_server() -> str | None:
    places = [CACHE / "llama" / "bin", CACHE / "llama" / "Library" / "bin", os.environ["PATH"]]
    return shutil.which("llama-server", path=os.pathsep.join(map(str, places)))


def model_file(name: str) -> Path:
    return CACHE / "models" / f"{name}.gguf"


def get_server() -> str:
    if not find_server() and shutil.which("micromamba"):
        print(f"Installing llama.cpp from conda-forge into {CACHE}")
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", CACHE / "llama"]
        _run(
            "Installing llama.cpp", *create, "--override-channels", "-c", "conda-forge", "llama.cpp"
        )
    if found := find_server():
        return found
    raise NoModelError(
        "llama-server was not found. Install llama.cpp (winget, Homebrew and conda-forge have it)."
    )


def get_model(name: str) -> Path:
    target = model_file(name)
    if not target.exists():
        print(f"Downloading {name} ({DOWNLOADS[name]}) from huggingface.co into {target.parent}")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")
            python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
            # NumPy has no pin, since no one release has wheels for every Python.
            needs = ["gguf==0.19.0", "huggingface_hub==2.9.0", "numpy"]
            _run("Installing the converter", python, "-m", "pip", "install", "-q", *needs)
            draft = Path(folder, target.name)
            _run("The download", python, Path(__file__).with_name("make_model.py"), name, draft)
            draft.replace(target)
    return target


@contextlib.contextmanager
def serving(program: str, model: Path) -> Iterator[tuple[str, str]]:
    """Yield the base URL and the key, once the model is loaded."""
    port = free_port()
    url, key = f"http://127.0.0.1:{port}", secrets.token_hex(16)
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", str(port), "-c", "4096"]
    with tempfile.TemporaryFile() as output:
        environment = {**os.environ, "LLAMA_API_KEY": key}
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
        )
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_healthy(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    output.seek(0)
                    last_words = output.read()[-300:].decode(errors="replace").strip()
                    raise NoModelError(f"llama-server could not load {model}: {last_words}")
                time.sleep(0.1)
            yield f"{url}/v1", key
        finally:
            process.kill()
            process.wait()


def _is_healthy(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"{url}/health", timeout=5).close()
    except OSError:  # Also the 503 that it gives while loading.
        return False
    return True


def _run(what: str, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise NoModelError(f"{what} failed: {last_line[:300]}")


if __name__ == "__main__":
    try:
        print(get_server(), get_model(SMALLEST), sep="\n")
    except NoModelError as error:
        sys.exit(str(error))
