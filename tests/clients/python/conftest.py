import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from server import Member, Server
from thread import Thread


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    server = Server(tmp_path)
    try:
        server.start()
        yield server
    finally:
        server.stop(signal.SIGKILL)


@pytest.fixture
def ada(server: Server) -> Member:
    return server.ada


@pytest.fixture
def scout(server: Server) -> Member:
    return server.add_bot("scout")


@pytest.fixture
def thread(server: Server) -> Thread:
    return Thread(server)
