import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from thread import Follower, Thread, by, catch_up, said

both_live_modes = pytest.mark.parametrize("live", ["long-poll", "sse"])


def test_catching_up_gives_each_entry_with_its_author(thread, ada, scout):
    thread.post(ada, "Ready?")
    thread.post(scout, "Ready.")

    assert thread.read(ada) == by(ada, "Ready?") + by(scout, "Ready.")


def test_catching_up_goes_on_across_several_responses(thread, ada):
    texts = [str(number) for number in range(5000)]
    for start in range(0, len(texts), 1000):
        thread.post(ada, *texts[start : start + 1000])

    with thread.connect(ada) as handle, handle.stream(live=False) as response:
        batches = list(response.iter_json_batches())

    assert len(batches) > 1
    assert said(entry for batch in batches for entry in batch) == by(ada, *texts)


def test_head_gives_the_offset_that_the_next_entry_follows(thread, ada):
    thread.post(ada, "before")

    with thread.connect(ada) as handle:
        head = handle.head()
    thread.post(ada, "after")

    assert head.content_type == "application/json"
    assert thread.read(ada, head.offset) == by(ada, "after")


def test_the_workspace_stream_holds_what_its_reader_may_see(server, thread, ada, scout):
    thread.post(scout, "open")
    Thread(server, private=True).post(ada, "private")

    def chats_for(reader):
        entries = catch_up(f"{server.workspace_url}/stream", reader)
        return said(entry for entry in entries if entry["payload"]["type"] == "chat")

    assert chats_for(ada) == by(scout, "open") + by(ada, "private")
    assert chats_for(scout) == by(scout, "open")


def test_a_waiting_long_poll_gets_the_next_entry(thread, ada, scout):
    asked = Event()

    def follow():
        with (
            httpx.Client(event_hooks={"request": [lambda _: asked.set()]}, timeout=30) as client,
            Follower(thread, ada, "long-poll", client=client) as follower,
        ):
            return follower.until("Ready.")

    pool = ThreadPoolExecutor()
    received = pool.submit(follow)
    # Nothing waits for the reader's thread, so that a reader that hangs only fails the test.
    pool.shutdown(wait=False)
    asked.wait()
    thread.post(scout, "Ready.")

    assert received.result() == by(scout, "Ready.")


@both_live_modes
def test_a_follower_gets_entries_as_they_are_written(thread, ada, scout, live):
    thread.post(ada, "Ready?")
    with Follower(thread, ada, live) as follower:
        assert follower.until("Ready?") == by(ada, "Ready?")

        # These lines would end the event, and forge another, if they were sent as they are.
        awkward = "Prêt ✓\n\nevent: control\r\ndata: {}"
        thread.post(scout, awkward)
        assert follower.until(awkward) == by(scout, awkward)


@both_live_modes
def test_a_reader_that_comes_back_gets_what_it_missed_once(thread, ada, live):
    thread.post(ada, "1", "2", "3", "4", "5")
    with Follower(thread, ada, live) as first:
        first.until("5")

    thread.post(ada, "6", "7", "8")
    with Follower(thread, ada, live, first.offset) as second:
        assert second.until("8") == by(ada, "6", "7", "8")

        # A repeat would arrive before this one.
        thread.post(ada, "9")
        assert second.until("9") == by(ada, "9")


def test_a_long_poll_follower_goes_on_after_the_server_restarts(server, thread, ada):
    thread.post(ada, "before")
    with Follower(thread, ada, "long-poll") as follower:
        follower.until("before")

        server.restart()
        thread.post(ada, "after")

        assert follower.until("after") == by(ada, "after")


@pytest.mark.parametrize(
    ("how", "ending"),
    [(signal.SIGTERM, EOFError), (signal.SIGKILL, httpx.TransportError)],
    ids=["stopped", "killed"],
)
def test_an_sse_follower_resumes_after_the_server_restarts(server, thread, ada, how, ending):
    thread.post(ada, "before")
    with Follower(thread, ada, "sse") as first:
        first.until("before")

        server.restart(how)
        thread.post(ada, "after")

        # This client leaves reconnecting to its user.
        with pytest.raises(ending):
            first.until("after")

    with Follower(thread, ada, "sse", first.offset) as second:
        assert second.until("after") == by(ada, "after")
