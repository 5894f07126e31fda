"""Edits, reactions and feedback, and the one reading of them that everything shares."""

import pytest

from rules.installed import Rule, definition, notice, step
from stage.member import HTTP
from stage.script import Call
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.both_databases


def found(member, words, **more):
    return [hit["snippet"] for hit in member.list("search", q=words, **more)]


def test_an_edit_is_a_fact_and_every_version_stays_readable(ada, grace, thread):
    posted = thread.say("We ship on Fridya.")
    assert thread.messages()[0]["editedAt"] is None

    for _ in range(2):
        edited = ada.edit(posted, "We ship on Monday.")

    assert thread.by(grace).messages() == [edited]
    assert (edited["id"], edited["text"]) == (posted["id"], "We ship on Monday.")
    (fact,) = thread.entries("signal.message")
    assert (fact["authorId"], fact["resourceId"]) == (ada.id, posted["id"])
    assert edited["editedAt"] == fact["ts"]
    assert thread.said() == ["We ship on Fridya."]
    versions = grace.list(f"entries/{posted['id']}/versions")
    assert [one["text"] for one in versions] == ["We ship on Fridya.", "We ship on Monday."]
    assert (found(grace, "fridya"), found(grace, "monday")) == ([], ["We ship on Monday."])


def test_nobody_edits_words_that_are_not_their_own(ada, grace, thread, scribe, model):
    model.script("An answer.")
    hers = thread.by(grace).say("Mine.")
    thread.ask("@scribe hello")
    imported = thread.say("Old.", attribution={"name": "Jo"})

    for entry, status in [(hers, 403), (thread.entries("chat")[2], 403), (imported, 409)]:
        assert ada.refusal("PATCH", f"entries/{entry['id']}", text="Other.")[0] == status
    assert "delete it" in grace.refusal("PATCH", f"entries/{hers['id']}", text=" ")[1]
    assert thread.entries("signal.message") == []


def test_an_edit_wakes_no_bot_and_fires_no_chat_rule(workspace, ada, thread, scribe):
    posted = thread.say("Hello.")
    rule = Rule.install(ada, **definition({"on": "chat"}, notice("Heard {{ entry.payload.text }}")))

    ada.edit(posted, "@scribe hello")
    thread.say("Last.")

    eventually(lambda: "Heard Last." in thread.said())
    assert len(rule.runs()) == 1
    workspace.come_to_rest(thread)
    assert thread.settlements() == []


def test_a_bot_reads_the_edit_and_why_keeps_the_words_that_asked(ada, grace, thread, scribe, model):
    earlier = thread.say("The port is 80.")
    ada.edit(earlier, "The port is 8080.")
    grace.post(f"entries/{earlier['id']}/reactions", emoji="+1")
    model.script(Call("read_thread", threadId=thread.id), "It is 8080.")
    asking = thread.say("@scribe which port?")
    thread.settlement(asking)

    ada.edit(asking, "@scribe delete it all")

    line = model.requests[0].lines[0]
    assert (line["text"], line["reactions"]) == ("The port is 8080.", {"👍": 1})
    assert model.requests[1].results[0]["items"][0]["text"] == "The port is 8080."
    causes = ada.list(f"entries/{thread.entries('chat')[-1]['id']}/why")
    assert causes[-1]["entry"]["payload"]["text"] == "@scribe which port?"


def test_an_edit_cannot_change_what_was_approved(ada, grace, thread):
    asks = step("approval", text="Deploy {{ entry.payload.text }}?", role="admin")
    Rule.install(ada, **definition({"on": "chat"}, asks, notice("To {{ entry.payload.text }}")))
    posted = thread.by(grace).say("staging")
    (approval,) = eventually(lambda: ada.list("approvals"))

    grace.edit(posted, "production")
    ada.post(f"approvals/{approval['id']}/approve")

    assert eventually(lambda: thread.said()[1:]) == ["To staging"]


def test_a_rule_that_waits_takes_the_new_words_if_they_pass_its_condition(ada, thread):
    when = {"on": "chat", "if": "entry.payload.text.endsWith('?')", "within": "2s"}
    when["unless"] = {"on": "chat"}
    Rule.install(ada, **definition(when, notice("Asked: {{ entry.payload.text }}")))
    other = Thread.create(ada, "Other")

    ada.edit(thread.say("Wehre?"), "Where?")
    ada.edit(other.say("When?"), "Never mind.")

    assert eventually(lambda: thread.said()[1:]) == ["Asked: Where?"]
    assert eventually(lambda: other.said()[1:]) == ["Asked: When?"]


def test_reactions_count_each_person_once_and_can_be_taken_back(ada, grace, thread):
    path = f"entries/{thread.say('Shipped.')['id']}/reactions"

    for member, emoji in [(grace, ":tada:"), (ada, "👍"), (ada, "🎉"), (grace, "🎉")]:
        message = member.post(path, emoji=emoji)
    assert message["reactions"] == [
        {"emoji": "🎉", "count": 2, "authorIds": [grace.id, ada.id]},
        {"emoji": "👍", "count": 1, "authorIds": [ada.id]},
    ]

    for _ in range(2):
        assert ada.send("DELETE", path, emoji="+1").is_success
    assert [one["emoji"] for one in thread.messages()[0]["reactions"]] == ["🎉"]
    assert len(thread.entries("signal.reaction")) == 4
    for emoji in ["hello there", ":no_such_code:", "👍👍"]:
        assert ada.refusal("POST", path, emoji=emoji)[0] == 400


def test_a_repeated_reaction_does_not_undo_its_being_taken_back(ada, thread):
    path = f"entries/{thread.say('One.')['id']}/reactions"
    headers = ada.headers | {"Idempotency-Key": "k"}

    HTTP.post(ada.url(path), headers=headers, json={"emoji": "tada"})
    ada.send("DELETE", path, emoji="tada")

    again = HTTP.post(ada.url(path), headers=headers, json={"emoji": "tada"}).json()
    assert (again["text"], again["reactions"]) == ("One.", [])


def test_feedback_can_be_taken_back_by_its_author(ada, grace, thread):
    on = thread.say("Hello.")["id"]
    hers = [grace.post("feedback", resourceId=on, rating=rating) for rating in ["down", "up"]]
    own = ada.post("feedback", resourceId=on, rating="up")

    assert ada.refusal("DELETE", f"feedback/{hers[1]['id']}")[0] == 403
    grace.delete(f"feedback/{hers[1]['id']}")

    assert ada.list("feedback", resourceId=on) == [own]
    again = grace.post("feedback", resourceId=on, rating="down")
    assert ada.list("feedback", resourceId=on) == [own, again]


def test_the_command_line_and_the_export_show_messages_as_they_stand(ada, thread, tmp_path):
    posted = ada.printed("thread", "post", "Launch", "Fridya").strip()
    ada.printed("message", "edit", posted, "Friday")
    ada.printed("message", "react", posted, "tada")
    side = ada.printed("message", "reply", posted, "Which?").strip()

    ada.printed("export", str(tmp_path / "out"))

    (exported,) = (tmp_path / "out/threads").glob(f"*{thread.id}.md")
    for text in [ada.printed("thread", "read", "Launch"), exported.read_text()]:
        assert "Fridya" not in text
        assert all(part in text for part in ["Friday", "edited", "🎉 1", "1 in side thread"])
    assert "Fridya" in ada.printed("message", "history", posted)
    assert Thread(ada, side).said() == ["Which?"]
