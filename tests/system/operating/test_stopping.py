"""After a clean stop, SQLite's one file is all of the data."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

from stage.wait import eventually

STOPS = 12


@pytest.fixture
def site(new_site):
    return new_site(database=None)


def keep_writing(thread, acknowledged):
    with suppress(httpx.TransportError):
        while True:
            answer = thread.member.send(
                "POST", f"{thread.path}/entries", {"type": "chat", "text": "x"}
            )
            if not answer.is_success:
                return
            acknowledged.append(answer.json()["items"][0]["seq"])


def keep_reading(thread):
    with suppress(httpx.TransportError):
        while thread.member.send("GET", f"{thread.path}/entries").is_success:
            pass


def stop_under_load(node, thread, how):
    """Gives the `seq` of each entry that was acknowledged."""
    acknowledged = []
    with ThreadPoolExecutor(6) as pool, thread.follow():
        load = [pool.submit(keep_writing, thread, acknowledged) for _ in range(3)]
        load += [pool.submit(keep_reading, thread) for _ in range(3)]
        try:
            eventually(lambda: len(acknowledged) > 5)
        finally:
            node.stop(how)
    for work in load:
        work.result()
    return acknowledged


def test_every_clean_stop_under_load_leaves_one_whole_file(site, node, thread):
    for how in [signal.SIGTERM, signal.SIGINT] * (STOPS // 2):
        acknowledged = stop_under_load(node, thread, how)

        assert node.process.returncode == 0
        assert [path.name for path in site.data.glob("byline.db*")] == ["byline.db"]
        alone = f"file:{site.data / 'byline.db'}?immutable=1"
        with closing(sqlite3.connect(alone, uri=True)) as database:
            stored = {seq for (seq,) in database.execute("SELECT seq FROM entries")}
        assert stored >= {*acknowledged}
        node.start()


def test_a_clean_stop_beside_another_program_leaves_one_whole_file(site, node, thread):
    """SQLite leaves the log to the last connection, which here may only read."""
    reading = f"file:{site.data / 'byline.db'}?mode=ro"
    with closing(sqlite3.connect(reading, uri=True)) as monitor:
        monitor.execute("SELECT count(*) FROM entries").fetchall()
        thread.say("The zeppelin is booked.")

        node.stop()

    assert b"The zeppelin is booked." in (site.data / "byline.db").read_bytes()
