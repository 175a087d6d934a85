"""SFTP servers for a folder: two that others wrote, and a mock of Pterodactyl's. And a bad line."""

import asyncio
import collections
import contextlib
import functools
import getpass
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import asyncssh

from tests.ports import free_port

USER, PASSWORD = "steve.1a2b3c4d", "Panel-Password-4711"
_PEERS = Path(os.environ.get("DBWAPI_PEERS") or Path.home() / ".cache" / "aidbwapi-bridge")
RCLONE = shutil.which("rclone") or shutil.which("rclone", path=_PEERS / "rclone" / "bin")
SSHD = shutil.which("sshd") or shutil.which("sshd", path=_PEERS)


@functools.cache
def why_no_sshd():
    """Return why OpenSSH's server cannot be used here, or None if it can."""
    if not SSHD:
        return "needs OpenSSH's sshd: run scripts/install_peers.sh"
    # One that is installed may not start: as root it needs /run/sshd, which its service makes.
    with tempfile.TemporaryDirectory() as folder:
        key = Path(folder, "key")
        asyncssh.generate_private_key("ssh-ed25519").write_private_key(key)
        key.chmod(0o600)
        command = [SSHD, "-t", "-f", os.devnull, "-h", key]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"needs an sshd that starts: {done.stderr.strip()}" if done.returncode else None


class SftpHost:
    user, password, key_file, has_tunnel = USER, PASSWORD, "", False

    def __init__(self, root, own_folder):
        self.root, self._own = root, own_folder
        own_folder.mkdir(parents=True, exist_ok=True)
        self.key = self._make_key("host_key")
        self.port = free_port()

    def url(self, folder, port=None):
        inside = folder.relative_to(self.root).as_posix().removeprefix(".")
        return f"sftp://{self.user}@127.0.0.1:{port or self.port}/{inside}"

    def rent_out(self, folder, home, port=None, **more):
        """Write what `dbwapi init --remote` would."""
        login = {
            "url": self.url(folder, port),
            "hostKey": self.key.export_public_key().decode().strip(),
            "password": self.password,
            "sshKey": self.key_file,
            "rconInClear": not self.has_tunnel,
        }
        (home / "config").mkdir(parents=True, exist_ok=True)
        (home / "config" / "aidbwapi_core-remote.json").write_text(json.dumps(login | more))
        return home

    def close(self):
        self._process.terminate()
        self._process.wait()

    def _make_key(self, name):
        key = asyncssh.generate_private_key("ssh-ed25519")
        key.write_private_key(self._own / name)
        key.write_public_key(self._own / f"{name}.pub")
        (self._own / name).chmod(0o600)
        return key

    def _start(self, *command):
        with (self._own / "output").open("wb") as output:
            self._process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output)
        while self._process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise AssertionError((self._own / "output").read_text())


class Rclone(SftpHost):
    """It has the SFTP library that Pterodactyl has, a password, and no tunnel."""

    def __init__(self, root, own_folder):
        super().__init__(root, own_folder)
        self._start(
            *(RCLONE, "serve", "sftp", root, f"--addr=127.0.0.1:{self.port}", "--config="),
            *(f"--user={USER}", f"--pass={PASSWORD}", f"--key={own_folder / 'host_key'}"),
            # By default it hides a log's growth, and with 0 it spins.
            *("--dir-cache-time=2ms", "--copy-links", "--authorized-keys="),
        )


class OpenSsh(SftpHost):
    """It takes a key, and allows a tunnel unless told not to."""

    password = ""

    def __init__(self, root, own_folder, *, has_tunnel=True):
        assert not why_no_sshd(), why_no_sshd()
        super().__init__(Path("/"), own_folder)
        self.user, self.has_tunnel = getpass.getuser(), has_tunnel
        self._make_key("client_key")
        self.key_file = str(own_folder / "client_key")
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "AuthorizedKeysFile": f"{self.key_file}.pub",
            "AllowTcpForwarding": "yes" if has_tunnel else "no",
            "Subsystem": f"sftp internal-sftp -d {root}",
            "StrictModes": "no",
            "PidFile": "none",
        }
        given = (f"-o{name}={value}" for name, value in options.items())
        self._start(SSHD, "-D", "-e", "-f", os.devnull, "-h", own_folder / "host_key", *given)


class _OnOwnLoop:
    def _run(self, work):
        if not hasattr(self, "_loop"):
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


class Wings(SftpHost, _OnOwnLoop):
    """Refuses as Pterodactyl's daemon does, by its source. `before` sees each change first."""

    def __init__(self, root, own_folder, *, key_type="ssh-ed25519", **ssh_options):
        super().__init__(root, own_folder)
        self.key = asyncssh.generate_private_key(key_type)
        self._ssh_options = ssh_options
        self.logins, self.bytes_read, self.connections = [], {}, []
        self.listings = collections.Counter()
        self.before = lambda _operation, _path: None
        self._listener = self._run(self._listen())

    def close(self):
        self._loop.call_soon_threadsafe(self._listener.close)
        self.cut()

    def cut(self):
        for connection in self.connections:
            self._loop.call_soon_threadsafe(connection.abort)

    async def _listen(self):
        return await asyncssh.listen(
            "127.0.0.1",
            self.port,
            server_host_keys=[self.key],
            server_factory=lambda: _WingsLogin(self),
            sftp_factory=lambda channel: _WingsFiles(channel, self),
            **self._ssh_options,
        )


class _WingsLogin(asyncssh.SSHServer):
    def __init__(self, host):
        self._host = host

    def connection_made(self, connection):
        self._host.connections.append(connection)

    def password_auth_supported(self):
        return True

    def validate_password(self, user, password):
        self._host.logins.append(password)
        return (user, password) == (self._host.user, self._host.password)

    def connection_requested(self, *_details):
        raise asyncssh.ChannelOpenError(asyncssh.OPEN_UNKNOWN_CHANNEL_TYPE, "unknown channel type")


class _WingsFiles(asyncssh.SFTPServer):
    def __init__(self, channel, host):
        super().__init__(channel, chroot=os.fsencode(host.root))
        self._host = host

    def open(self, path, flags, _attributes):
        if not flags & asyncssh.FXF_WRITE:
            return self._own(path).open("rb", buffering=0)
        self._announce("open", path)
        return self._own(path).open("wb", buffering=0)

    def read(self, file, offset, size):
        data, name = super().read(file, offset, size), Path(file.name).name
        self._host.bytes_read[name] = self._host.bytes_read.get(name, 0) + len(data)
        self._host.before("read", name)
        return data

    def write(self, file, offset, data):
        self._host.before("write", Path(file.name).name)
        return super().write(file, offset, data)

    def rename(self, old, new):
        self._announce("rename", old)
        if self._own(new).exists():
            raise asyncssh.SFTPFailure("failure")
        self._own(old).rename(self._own(new))

    posix_rename = rename

    def remove(self, path):
        self._announce("remove", path)
        super().remove(path)

    def rmdir(self, path):
        shutil.rmtree(self._own(path))

    def fsync(self, _file):
        raise asyncssh.SFTPOpUnsupported("unsupported")

    async def scandir(self, path):
        if not self._own(path).is_dir():
            raise asyncssh.SFTPFailure("failure")
        self._host.listings[self._own(path).name] += 1
        async for name in super().scandir(path):
            yield name

    def _own(self, path):
        return Path(os.fsdecode(self.map_path(path)))

    def _announce(self, operation, path):
        self._host.before(operation, self._own(path).name)


class Wire(_OnOwnLoop):
    """Leads to a port on loopback. It can be slow, be cut, and count what it carries."""

    def __init__(self, target, seconds_each_way=0.0):
        self.is_down = False
        self.bytes = self.packets = 0
        self._target, self.seconds_each_way, self._ends = target, seconds_each_way, set()
        self._listener = self._run(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.port = self._listener.sockets[0].getsockname()[1]

    def cut(self):
        """What is on its way is lost."""

        async def abort():
            for end in [*self._ends]:
                end.transport.abort()

        self._run(abort())

    @contextlib.contextmanager
    def down(self):
        self.is_down = True
        self.cut()
        yield
        self.is_down = False

    def close(self):
        self._loop.call_soon_threadsafe(self._listener.close)
        self.cut()

    async def _serve(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            if not self.is_down:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target)
                self._ends |= (ends := {writer, far_writer})
                await asyncio.gather(
                    self._carry(reader, far_writer), self._carry(far_reader, writer)
                )
                self._ends -= ends

    async def _carry(self, reader, writer):
        on_their_way = asyncio.Queue()

        async def deliver():
            while (item := await on_their_way.get())[1]:
                await asyncio.sleep(item[0] - time.monotonic())
                if not writer.is_closing():
                    writer.write(item[1])
            writer.close()

        delivering = asyncio.create_task(deliver())
        with contextlib.suppress(OSError):
            while data := await reader.read(65_536):
                self.bytes += len(data)
                self.packets += -(-len(data) // 1400)
                on_their_way.put_nowait((time.monotonic() + self.seconds_each_way, data))
        on_their_way.put_nowait((0, b""))
        await delivering
