"""Runs Byline, its peer and PostgreSQL on loopback, for as long as a `with` block lasts."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import binaries
import wire
from settings import ROOT, BenchError, Settings
from wire import JSON, Endpoint
from workspace import Workspace

# Both servers run as shipped. The peer has a variable that weakens its syncing.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("BYLINE_", "DS_"))
}


class Installation:
    """A data folder with a workspace in it, which can be served more than once."""

    def __init__(
        self, binary: Path, data: Path, database: str | None = None, key: str | None = None
    ) -> None:
        """Makes the workspace, unless it is given the key of an owner who is already there."""
        self.data = data
        self._binary = str(binary)
        self._location = ["--data", str(data), *(["--database", database] if database else [])]
        self.key: str = key or json.loads(self.admin("init", "--owner", "ada"))["key"]

    @contextmanager
    def serve(self) -> Iterator[Workspace]:
        """Gives the workspace, to be used as its owner."""
        flags = [*self._location, "--listen", "127.0.0.1:0", "--rate-limit", "0"]
        headers = {**JSON, "Authorization": f"Bearer {self.key}"}
        with _serving([self._binary, "serve", *flags], self.data) as (url, pid):
            yield Workspace(Endpoint(url, headers), pid)

    def verified_entries(self) -> int:
        """Counts the entries in the log, and fails if its chain does not hold."""
        (workspace,) = json.loads(self.admin("verify"))["items"]
        return int(workspace["entries"])

    def admin(self, *arguments: str) -> bytes:
        command = [self._binary, "admin", *arguments, *self._location, "--json"]
        return subprocess.check_output(command, cwd=self.data, env=ENVIRONMENT)


@dataclass(frozen=True)
class Peer:
    origin: Endpoint

    def stream(self, name: str) -> Endpoint:
        stream = self.origin.at(f"/{name}")
        wire.call("PUT", stream)
        return stream


@contextmanager
def installation(settings: Settings, database: str | None = None) -> Iterator[Installation]:
    with data_folder() as data:
        yield Installation(binaries.byline(settings.byline), data, database)


@contextmanager
def byline(settings: Settings, database: str | None = None) -> Iterator[Workspace]:
    """Serves a new workspace."""
    with installation(settings, database) as installed, installed.serve() as workspace:
        yield workspace


@contextmanager
def peer(settings: Settings) -> Iterator[Peer]:
    """Serves the peer in its default mode, which syncs before it answers."""
    binary = binaries.peer(settings.peer)
    with data_folder() as data:
        # Given port 0, the peer does not say which port it got.
        flags = ["--data-dir", str(data), "--host", "127.0.0.1", "--port", str(_free_port())]
        with _serving([str(binary), *flags], data) as (url, _):
            yield Peer(Endpoint(url, JSON))


@contextmanager
def postgres() -> Iterator[str]:
    """Gives a throwaway cluster's URL. The cluster goes when `cat` reaches the end of its input."""
    command = [str(ROOT / ".ci/with-postgres"), "sh", "-c", 'echo "$BYLINE_TEST_DATABASE"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        url = next(iter(run.stdout or []), None)
        if url is None:
            raise BenchError("PostgreSQL did not start")
        yield url.strip()


@contextmanager
def data_folder() -> Iterator[Path]:
    # The system's temporary folder may be in memory, where a sync costs nothing.
    parent = ROOT / "target"
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as folder:
        yield Path(folder)


@contextmanager
def _serving(command: list[str], data: Path) -> Iterator[tuple[str, int]]:
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, cwd=data, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log, text=True
        ) as server,
    ):
        try:
            announcement = next((line for line in server.stdout or [] if "listening" in line), None)
            if announcement is None:
                log.seek(0)
                raise BenchError(f"{command[0]} ended before it listened:\n{log.read()}")
            url = next(word for word in announcement.split() if word.startswith("http://"))
            yield url, server.pid
            server.terminate()
            server.wait(wire.PATIENCE_SECONDS)
        finally:
            server.kill()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
