"""A restore loses what came after its backup, and no reader takes a new entry for one of those."""

import json

import pytest

from stage.binary import BINARY
from stage.wait import eventually

pytestmark = pytest.mark.both_databases

ECHO = """
name = "echo"
when = { on = "chat", if = "entry.payload.text.contains('outage')" }
steps = [{ do = "notice", text = "On it." }]
"""


@pytest.fixture
def restore(new_site, site, ada):
    """Restores a backup into a new site, and gives the owner there."""

    def restore(file):
        copy = new_site()
        copy.admin("restore", file, "--key", site.data / "secret.key")
        return ada.on(copy.node())

    return restore


def back_up(member):
    file = member.node.site.folder / "backup.db"
    member.node.site.admin("backup", file)
    return file


def offset_of(member, path):
    return member.send("GET", f"{path}stream", offset="-1").headers["stream-next-offset"]


def check_is_refused(member, path, offset):
    for live in [{}, {"live": "long-poll"}, {"live": "sse"}]:
        answer = member.send("GET", f"{path}stream", offset=offset, **live)
        assert (answer.status_code, "invalid_offset" in answer.text) == (400, True), live


def test_a_lost_offset_stays_refused_as_the_log_grows_and_a_kept_one_reads_on(ada, thread, restore):
    path = f"{thread.path}/"
    thread.say("Kept")
    kept, file = offset_of(ada, path), back_up(ada)
    thread.say("Lost")
    lost = {stream: offset_of(ada, stream) for stream in [path, ""]}
    texts = [f"New {number}" for number in range(10)]

    restored = restore(file)

    check_is_refused(restored, path, lost[path])
    thread.by(restored).say_together(*texts)
    for stream, offset in lost.items():
        check_is_refused(restored, stream, offset)
    since = restored.get(f"{path}stream", offset=kept)
    assert [entry["payload"]["text"] for entry in since] == texts


def test_an_offset_from_one_restore_is_refused_by_the_next_of_the_same_backup(ada, thread, restore):
    path, file = f"{thread.path}/", back_up(ada)
    first = restore(file)
    thread.by(first).say("Lost")
    lost, heads = offset_of(first, path), first.node.site.heads()

    second = restore(file)
    thread.by(second).say_together("One", "Two", "Three")

    check_is_refused(second, path, lost)
    refused = second.node.site.run("admin", "verify", *(f"--head={head}" for head in heads))
    assert "an earlier backup was restored" in refused.stderr


def test_a_restored_site_can_be_backed_up_and_restored_in_turn(ada, thread, restore):
    first = restore(back_up(ada))
    thread.by(first).say("Between the two")
    offset = offset_of(first, f"{thread.path}/")

    second = restore(back_up(first))

    entry = thread.by(second).say("After both")
    assert second.get(f"{thread.path}/stream", offset=offset) == [entry]
    log = second.get("stream", offset="-1")
    assert [one["payload"]["type"] for one in log].count("signal.workspace.restored") == 2
    # A browser holds a number exactly only up to this.
    assert entry["seq"] < 2**53


def test_search_the_inbox_bots_rules_and_followers_go_on(
    ada, grace, thread, scribe, restore, launch
):
    ada.post("rules", source=ECHO)
    old = thread.say("@grace The first zeppelin")
    ada = restore(back_up(ada))
    thread, grace = thread.by(ada), grace.on(ada.node)
    follower = launch(ada, BINARY, "thread", "follow", thread.id)
    assert any("The first zeppelin" in line for line in follower.stdout)

    new = thread.say("@grace The second zeppelin")

    assert any("The second zeppelin" in line for line in follower.stdout)
    eventually(lambda: len(ada.list("search", q="zeppelin")) == 2)
    assert {hit["entryId"] for hit in ada.list("search", q="zeppelin")} == {old["id"], new["id"]}
    eventually(lambda: new["id"] in json.dumps(grace.list("inbox")))
    grace.patch(f"{thread.path}/mark", readSeq=old["seq"])
    assert [mark["unread"] for mark in grace.list("marks")] == [1]
    assert thread.ask("@scribe go").status == "completed"
    thread.say("We have an outage.")
    thread.wait_for(lambda entry: entry["payload"].get("text") == "On it.")
    ada.post(f"entries/{new['id']}/redact")
    ada.node.site.admin("reindex")
    assert [hit["entryId"] for hit in ada.list("search", q="zeppelin")] == [old["id"]]
    assert ada.node.site.heads()
