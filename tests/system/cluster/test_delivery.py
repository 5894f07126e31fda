"""What happens on one node reaches the callers of another."""

import secrets

import pytest

from stage.member import HTTP, cookie_of, from_browser
from stage.script import Answer, Gate
from stage.thread import follow
from stage.wait import eventually
from stage.workspace import PASSWORD

pytestmark = pytest.mark.postgres


@pytest.mark.parametrize("whole_log", [False, True], ids=["thread", "workspace"])
def test_a_write_reaches_a_live_reader_on_another_node(ada, thread, other, whole_log):
    path = "stream" if whole_log else f"{thread.path}/stream"
    with follow(ada.on(other), path, offset="now") as events:
        for writer in [thread, thread.by(ada.on(other)), thread]:
            said = writer.say("hello")
            assert next(data for name, data in events if name == "data") == [said]


def test_an_offset_from_one_node_resumes_on_another(ada, thread, other):
    thread.say("before")
    offset = ada.send("GET", f"{thread.path}/stream").headers["stream-next-offset"]
    after = thread.say("after")

    assert ada.on(other).get(f"{thread.path}/stream", offset=offset, live="long-poll") == [after]


def test_a_cookie_from_one_node_works_on_another(ada, grace, other):
    cookie = cookie_of(grace.sign_in("grace", PASSWORD))
    me = from_browser("GET", ada.on(other).url("me"), Cookie=cookie)

    assert me.json()["id"] == grace.id


def test_a_request_that_is_repeated_on_another_node_is_stored_once(ada, thread, other):
    headers = ada.headers | {"Idempotency-Key": secrets.token_hex(8)}
    chat = {"type": "chat", "text": "once"}

    first, second = (
        HTTP.post(member.url(f"{thread.path}/entries"), headers=headers, json=chat).json()
        for member in (ada, ada.on(other))
    )

    assert first == second
    assert thread.said_by(ada.id) == ["once"]


def test_live_text_reaches_both_nodes_and_either_can_stop_it(ada, thread, scribe, model, other):
    elsewhere = thread.by(ada.on(other))
    # More than one notification holds.
    text = 'Ünïcode "and" words. ' * 600
    for stopper in (thread, elsewhere):
        gate = Gate()
        model.script(Answer(text, "." * 100, gate))
        with (
            thread.follow(offset="now", drafts="true") as here,
            elsewhere.follow(offset="now", drafts="true") as there,
        ):
            asking = thread.say("@scribe go")
            for events in (here, there):
                draft = ""
                while not draft.startswith(text):
                    draft += next(data["text"] for name, data in events if name == "draft")

        stopper.member.post(f"{thread.path}/stop")

        gate.wait_until_abandoned()
        assert thread.settlement(asking).status == "stopped"
    assert thread.said_by(scribe) == []


def test_an_outside_bot_is_asked_on_one_node_and_answers_on_another(workspace, thread, other):
    scout = workspace.outside_bot("scout")
    asking = thread.say("@scout go")

    (request,) = scout.on(other).list("requests", wait=20)
    scout.post(f"requests/{request['id']}/reply", text="Done.")

    again = scout.on(other).send("POST", f"requests/{request['id']}/reply", {"text": "Again."})
    assert again.status_code == 409
    assert thread.settlement(asking).status == "completed"


def test_a_write_that_no_notification_tells_of_is_still_delivered(node, ada, thread):
    """The sender's own statement is made to do nothing, by a function that hides PostgreSQL's."""
    site = node.site
    site.psql(
        "CREATE TABLE lost (line TEXT)",
        "CREATE FUNCTION pg_notify(TEXT, TEXT) RETURNS VOID "
        "AS 'INSERT INTO lost VALUES ($2)' LANGUAGE SQL",
    )
    site.flags[-1] += "%2Cpg_catalog"
    mute = thread.by(ada.on(site.node()))

    with thread.follow(offset="now") as events:
        said = mute.say("hello")
        assert next(data for name, data in events if name == "data") == [said]

    eventually(lambda: f"head {said['seq']}\n" in site.psql("SELECT line FROM lost"))
