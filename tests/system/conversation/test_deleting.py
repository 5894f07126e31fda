"""A member's deleting their own message."""

import secrets

import pytest

from rules.installed import Rule, definition, step
from stage.member import HTTP
from stage.script import Call, Refusal
from stage.thread import Thread, kind
from stage.wait import eventually

pytestmark = pytest.mark.both_databases


@pytest.fixture
def words():
    return [f"hunter{secrets.token_hex(8)}" for _ in range(2)]


def delete(member, entry):
    member.delete(f"entries/{entry['id']}")


def test_every_version_and_every_copy_goes_and_the_chain_verifies(
    node, ada, grace, thread, scribe, model, words
):
    hers, elsewhere = thread.by(grace), Thread.create(ada, "Other")
    file = hers.upload("notes.txt", f"Filed {words[0]}".encode())
    posted = hers.say(f"@ada it is {words[0]}", attachments=[file])
    grace.edit(posted, f"@ada it is {words[1]}")
    ada.post(f"entries/{posted['id']}/reactions", emoji="eyes")
    side = thread.beside(posted)
    side.say("Take that out.")
    model.script(Call("read_thread", threadId=thread.id), "Read it.")
    elsewhere.ask("@scribe read the launch")
    assert ada.list("search", q=words[1])
    assert all(map(node.site.holds, words))

    for _ in range(2):
        delete(grace, posted)

    assert thread.messages() == ada.list("search", q=words[1]) == []
    assert [item["kind"] for item in ada.list("inbox")] == ["reply"]
    assert (ada.get(side.path)["title"], side.said()) == ("Side thread", ["Take that out."])
    assert ada.refusal("GET", f"entries/{posted['id']}/versions")[0] == 409
    assert ada.refusal("GET", f"attachments/{file}/content")[0] == 404
    records = [entry["payload"] for entry in thread.entries("signal.entry.redacted")]
    assert [record["deleted"] for record in records] == [True, True]
    eventually(lambda: not any(map(node.site.holds, words)))
    node.site.admin("verify")


def test_a_stream_that_is_read_again_has_lost_the_words(ada, thread, words):
    posted = thread.say(words[0])
    before = ada.send("GET", f"{thread.path}/stream")

    with thread.follow() as events:
        next(events)
        delete(ada, posted)
        heard = next(data for name, data in events if name == "data")

    assert [kind(entry) for entry in heard] == ["signal.entry.redacted"]
    headers = ada.headers | {"If-None-Match": before.headers["etag"]}
    for path in [f"{thread.path}/stream", "stream"]:
        again = HTTP.get(ada.url(path), headers=headers)
        assert (again.status_code, words[0] in again.text) == (200, False)


def test_a_bots_answer_is_deleted_only_by_whoever_asked(ada, grace, thread, scribe, model):
    model.script("For Grace.")
    thread.by(grace).ask("@scribe hello")
    asking, answer = thread.entries("chat")

    for entry in [asking, answer]:
        assert "an admin can redact it" in ada.refusal("DELETE", f"entries/{entry['id']}")[1]
    delete(grace, answer)

    assert [message["text"] for message in thread.messages()] == ["@scribe hello"]


def test_deleting_ones_own_copy_of_some_words_leaves_other_peoples_work(
    node, ada, grace, thread, scribe, model, words
):
    line = f"The rota for this week is {words[0]}."
    model.script(Call("read_artifact", artifactId=ada.document(line)), "Read it.")
    turn = thread.ask("@scribe read it").turn_id
    hers = Thread.create(grace, "Hers")

    for place in [hers, thread.by(grace)]:
        delete(grace, place.say(f"{line}\n{words[1]}"))

    eventually(lambda: not node.site.holds(words[1]))
    assert words[0] in str(ada.list(f"turns/{turn}/calls"))


def test_a_side_thread_forgets_its_message(node, ada, grace, thread, scribe, model, words):
    text = f"The **prod** password is {words[0]}"
    posted = thread.by(grace).say(text)
    ada.printed("message", "reply", posted["id"], "Take that out.")
    model.script(Call("search", query=f"{text} absent"), "Nothing.")
    thread.beside(posted).ask("@scribe look it up")

    delete(grace, posted)

    eventually(lambda: not node.site.holds(words[0]))


@pytest.mark.parametrize("on", ["chat", "signal.message.edited"])
def test_a_rules_run_forgets_what_set_it_off(node, ada, grace, thread, receiver, words, on):
    ada.post("destinations", name="out", url=receiver.url)
    receiver.script(Refusal(200, f"Filed {words[0]}"))
    sends = step("http", destination="out", body={"said": "{{ entry.payload.text }}"})
    rule = Rule.install(ada, **definition({"on": on}, sends, destinations=["out"]))
    posted = thread.by(grace).say(words[0] if on == "chat" else "Hello.")
    grace.edit(posted, words[0])
    eventually(lambda: [run for run in rule.runs() if run["status"] == "completed"])

    delete(grace, posted)

    eventually(lambda: not node.site.holds(words[0]))


def test_redacting_a_message_or_its_latest_edit_takes_all_its_versions(node, ada, grace, thread):
    first, second, third = (thread.by(grace).say(text) for text in ["a1", "b1", "c1"])
    for posted, text in [(first, "a2"), (second, "b2"), (third, "c2"), (third, "c3")]:
        grace.edit(posted, text)
    edits = thread.entries("signal.message")

    for entry in [first, edits[1], edits[2]]:
        ada.post(f"entries/{entry['id']}/redact")

    assert [message["text"] for message in thread.messages()] == ["c3"]
    assert [one["text"] for one in ada.list(f"entries/{third['id']}/versions")] == ["c1", "c3"]
    assert [entry["payload"]["text"] for entry in thread.entries("signal.message")] == ["c3"]
    node.site.admin("verify")
