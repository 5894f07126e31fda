"""Search finds all that its caller may read and nothing else, from an index that can be lost."""

import secrets
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from fairness.paging import every
from stage.member import accepted
from stage.site import Site
from stage.thread import Thread
from stage.wait import eventually
from stage.workspace import Workspace

INDEX = "byline.search.db"


def found(member, words, limit=1000, **query):
    """The id of each hit: a message's, a document's or a thread's."""
    hits = every(member, "search", limit, q=words, **query)
    return [hit.get("entryId") or hit.get("artifactId") or hit["threadId"] for hit in hits]


def indexed(member):
    """Waits until the index has all that is stored, which a search on a busy machine does not."""
    word = f"marker{secrets.token_hex(4)}"
    Thread.create(member, word)
    eventually(lambda: found(member, word))


def ids(entries):
    return [entry["id"] for entry in entries]


def imported(text, day):
    original = {"name": "Jo", "source": "slack", "ts": f"2020-01-{day:02}T00:00:00Z"}
    return {"type": "chat", "text": text, "attribution": original}


def post(thread, payloads):
    return accepted(thread.member.send("POST", f"{thread.path}/entries", payloads))["items"]


def a_later_time(entry):
    """Waits for the next millisecond, so that what follows is after this entry."""
    eventually(lambda: datetime.now(UTC).isoformat()[:23] > entry["ts"][:23], pause=0.001)


@pytest.mark.both_databases
def test_a_word_in_hidden_places_is_found_only_while_one_has_a_grant(ada, grace):
    board = Thread.private(ada, title="Merger")
    said = board.say("The merger is on.")
    run = ada.post("runs", kind="local", parentThreadId=board.id, title="Work")
    said_in_run = Thread(ada, run["threadId"]).say("Drafting the merger.")
    notes = ada.document("Terms of the merger", private=True)
    Thread.private(ada).say_together(*["Another merger."] * 40)
    indexed(ada)
    assert found(grace, "merger") == []

    grants = [ada.grant(board.id, grace, "viewer"), ada.grant(notes, grace, "viewer")]
    assert found(grace, "merger") == [notes, said_in_run["id"], said["id"], board.id]

    ada.delete(f"grants/{grants[0]}")
    assert found(grace, "merger") == [notes]


@pytest.mark.both_databases
def test_pages_are_whole_though_many_hidden_matches_lie_between_their_hits(ada, grace, thread):
    shared, hidden = Thread.private(ada, grace), Thread.private(ada)
    shared_notes = ada.document("Nothing yet", private=True)
    ada.grant(shared_notes, grace)
    logged, imports = [], []
    for day in [9, 3, 6]:
        # The index is told of Grace's three grants once six matches for each were passed over.
        hidden.say_together(*["A red herring."] * 50)
        logged += ids([shared.say("A red kite."), thread.say("A red fox.")])
        post(hidden, [imported("A red herring.", day + 1)] * 50)
        for place, when in [(shared, day), (thread, day - 1)]:
            imports.append((when, post(place, [imported("A red ant.", when)])[0]["id"]))
    for number in range(24):
        Thread.private(ada, title="Red herring")
        ada.document("A red herring.", private=True)
        if number == 2:
            logged += [Thread.private(ada, grace, title="Red team").id, ada.document("Red tape")]
            ada.post(f"artifacts/{shared_notes}/edits", baseVersion=1, content="A red flag")
            logged += [shared_notes, Thread.create(ada, "Red alert").id]
    indexed(ada)

    expected = logged[::-1] + [entry_id for _, entry_id in sorted(imports, reverse=True)]
    for limit in [1, 3, 1000]:
        assert found(grace, "red", limit) == expected
    assert found(grace, "red kite", limit=1) == logged[4::-2]
    assert found(grace, "red herring") == []
    assert len(found(ada, "red", limit=100)) == len(expected) + 348


@pytest.mark.parametrize("count", [48, pytest.param(49, marks=pytest.mark.both_databases), 120])
def test_a_prefix_finds_each_of_its_completions(ada, grace, thread, count):
    words = [f"ticket{number}" for number in range(count)]
    said = thread.say_together(*words) + Thread.private(ada, grace).say_together(*words)
    Thread.private(ada).say_together(*(f"{word} ticketed" for word in words))
    thread.say("A tick, and a tiger.")
    indexed(ada)

    assert found(grace, "ticket", limit=70) == ids(said)[::-1]
    assert found(grace, "ticket ticket47") == ids(said[47::count])[::-1]
    assert found(grace, "ticketed") == []


@pytest.mark.both_databases
def test_since_and_until_go_by_each_hits_own_date(ada, thread):
    batches = []
    for _ in range(3):
        batches.append(thread.say_together(*["A deploy."] * 200))
        a_later_time(batches[-1][0])
    late, early = ids(post(thread, [imported("A deploy.", 20), imported("A deploy.", 10)]))
    first, second, third = (ids(batch)[::-1] for batch in batches)
    times, january = [batch[0]["ts"] for batch in batches], "2020-01-15T00:00:00Z"
    indexed(ada)

    assert found(ada, "deploy", 150, since=times[2]) == third
    assert found(ada, "deploy", 150, since=times[1], until=times[2]) == second
    assert found(ada, "deploy", 150, until=times[1]) == [*first, late, early]
    assert found(ada, "deploy", 150, since=january, until=times[1]) == [*first, late]
    assert found(ada, "deploy", until=january) == [early]
    assert found(ada, "deploy", since="2999-01-01T00:00:00Z") == []


@pytest.mark.both_databases
def test_a_search_finds_nothing_of_another_workspace(node, ada, thread):
    said, other = thread.say("A walrus."), Workspace(node).ada
    Thread.create(other, "Walrus").say_together(*["A walrus."] * 5)
    indexed(other)
    indexed(ada)

    assert found(ada, "walrus") == [said["id"]]


@pytest.mark.both_databases
@pytest.mark.parametrize("where", ["message", "document"])
def test_a_redacted_word_is_in_no_file_once_the_redaction_is_answered(node, ada, thread, where):
    # The index stores a word without the start that it shares with the word before it.
    rest = secrets.token_hex(8)
    word = f"zq{rest}"
    if where == "message":
        path, body = f"entries/{thread.say(f'The key is {word}.')['id']}/redact", {}
    else:
        path, body = f"artifacts/{ada.document(f'The key is {word}.')}/redact", {"text": word}
    kept = thread.say("The key is under the mat.")
    indexed(ada)
    assert found(ada, word)

    ada.post(path, **body)

    assert not node.site.holds(rest)
    assert found(ada, word) == []
    assert found(ada, "mat") == [kept["id"]]


@pytest.mark.both_databases
@pytest.mark.own_server
def test_the_index_is_rebuilt_while_the_server_takes_writes(node, ada, thread):
    said = thread.say_together(*["A walrus."] * 300)

    with ThreadPoolExecutor(1) as pool:
        reindexing = pool.submit(node.site.admin, "reindex")
        while not reindexing.done():
            said.append(thread.say("Another walrus."))
            hits = [hit["entryId"] for hit in ada.list("search", q="walrus")]
            assert len(hits) == len(set(hits))
        reindexing.result()

    indexed(ada)
    assert found(ada, "walrus") == ids(said)[::-1]


class TestTheIndexFile:
    @pytest.fixture
    def node(self, tmp_path):
        with closing(Site(tmp_path / "ours", database=None)) as site:
            yield site.node()

    @pytest.fixture
    def said(self, node, ada, thread):
        """A message that was indexed before the server stopped."""
        said = thread.say("A walrus.")
        indexed(ada)
        node.stop()
        return said

    def test_it_is_rebuilt_when_it_is_missing(self, node, ada, said):
        (node.site.data / INDEX).unlink()

        node.start()

        assert eventually(lambda: found(ada, "walrus")) == [said["id"]]

    @pytest.mark.parametrize("theirs", [1, 50], ids=["a shorter log", "a longer log"])
    def test_it_is_rebuilt_when_it_is_another_installations(
        self, node, ada, said, tmp_path, theirs
    ):
        with closing(Site(tmp_path / "theirs", database=None)) as other:
            stranger = Workspace(other.node()).ada
            Thread.create(stranger, "Narwhal").say_together(*["A narwhal."] * theirs)
            eventually(lambda: len(found(stranger, "narwhal")) == theirs + 1)
            stranger.node.stop(signal.SIGTERM)
        shutil.copy(other.data / INDEX, node.site.data / INDEX)

        node.start()

        assert found(ada, "narwhal") == []
        assert eventually(lambda: found(ada, "walrus")) == [said["id"]]
        assert found(ada, "narwhal") == []

    def test_a_damaged_one_is_named_and_can_be_deleted(self, node, ada, said):
        index = node.site.data / INDEX
        index.write_bytes(b"This is no database. " * 500)

        refused = node.site.run("serve", "--listen", "127.0.0.1:0")

        assert refused.returncode != 0
        assert str(index) in refused.stderr
        index.unlink()
        node.start()
        assert eventually(lambda: found(ada, "walrus")) == [said["id"]]
