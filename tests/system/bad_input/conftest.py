"""A server whose memory is watched, and a caller who must be served whatever others do."""

import re
import resource
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from stage.member import Member
from stage.site import Node, Site
from stage.thread import Thread

CAP = 512 * 2**20


@pytest.fixture
def node(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Node]:
    """Fails the test if the kernel's high-water mark of its resident memory passes the cap.

    A cgroup needs privileges, and an rlimit would count what the allocator only reserves.
    """
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    marker = request.node.get_closest_marker("own_server")
    with closing(Site(tmp_path)) as site:
        node = site.node(*marker.args if marker else ())
        yield node
        assert node.process.poll() is None, node.log.read_text()[-500:]
        status = Path(f"/proc/{node.process.pid}/status").read_text()
        peak = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024
        print(f"The server's peak was {peak / 2**20:.0f} MiB.")
        assert peak < CAP


@pytest.fixture
def bystander(grace: Member) -> Iterator[None]:
    """Writes and reads from the test's start to its end, and fails it if she is ever refused."""
    thread, done = Thread.create(grace), threading.Event()

    def carry_on() -> None:
        while True:
            is_last = done.wait(0.2)
            said = thread.say("still here")
            assert grace.get(f"entries/{said['id']}") == said
            if is_last:
                return

    with ThreadPoolExecutor() as pool:
        carrying_on = pool.submit(carry_on)
        yield
        done.set()
        carrying_on.result()
