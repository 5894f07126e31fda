"""A bot sees the message that was replied to."""

import secrets

import pytest

from stage.script import Call
from stage.thread import Thread


@pytest.mark.both_formats
def test_the_same_question_under_two_plans_is_about_each_in_turn(grace, thread, scribe, model):
    plans = thread.by(grace).say_together("Plan A: drop the table.", "Plan B: rename it.")

    for plan in plans:
        thread.ask("@scribe is this one safe?", replyTo=plan["id"])

    for plan, request in zip(plans, model.requests, strict=True):
        assert request.lines[-1]["replyTo"] == {
            "id": plan["id"],
            "author": "grace",
            "authorKind": "person",
            "ts": plan["ts"],
            "text": plan["payload"]["text"],
        }


@pytest.mark.both_databases
def test_it_is_seen_whole_with_its_files_however_old_it_is(ada, thread, scribe, model):
    ada.patch("models/scripted", contextTokens=8000)
    text = f"Plan A. {'Then drop one more table. ' * 40}The end."
    plan = thread.say(text, attachments=[thread.upload("plan.sql", b"DROP TABLE users;")])
    thread.say_together(*(f"Point {n}. {'So on. ' * 20}" for n in range(200)))

    thread.ask("@scribe is this one safe?", replyTo=plan["id"])

    *earlier, asking = model.requests[-1].lines
    assert "Plan A" not in str(earlier)
    assert asking["replyTo"]["text"] == text
    assert [file["text"] for file in asking["replyTo"]["attachments"]] == ["DROP TABLE users;"]


def test_an_earlier_reply_has_an_excerpt_and_a_bots_answer_none(workspace, thread, scribe, model):
    workspace.hosted_bot("editor")
    plan = thread.say(f"Plan A. {'So on. ' * 300}")
    thread.ask("@editor is this one safe?", replyTo=plan["id"])
    model.script(Call("read_thread", threadId=thread.id))

    thread.ask("@scribe do you agree?")

    request = model.requests[-1]
    for _, reply, answer, asking in [request.lines, request.results[0]["items"]]:
        assert reply["replyTo"]["id"] == plan["id"]
        assert reply["replyTo"]["text"].startswith("Plan A.")
        assert len(reply["replyTo"]["text"]) < 1000
        assert "replyTo" not in answer | asking


def test_a_reply_to_the_bots_own_answer_says_which(thread, scribe, model):
    model.script("Plan A.", "Plan B.")
    thread.ask("@scribe make a plan")
    thread.ask("@scribe make another")

    thread.ask("@scribe is this one safe?", replyTo=thread.entries("chat")[1]["id"])

    replied = model.requests[-1].lines[-1]["replyTo"]
    assert (replied["author"], replied["text"]) == ("scribe", "Plan A.")


def test_a_redacted_message_is_not_seen_through_a_reply(ada, thread, scribe, model):
    code = thread.say("The code is 4711.", attachments=[thread.upload("door.txt", b"Or 0815.")])
    thread.say("Thanks.", replyTo=code["id"])
    ada.post(f"entries/{code['id']}/redact")

    assert thread.ask("@scribe what was this?", replyTo=code["id"]).status == "completed"

    assert not any(word in model.requests[0].text for word in ["code is", "door.txt", "Or 0815"])


def test_an_excerpt_ends_in_no_part_of_a_secret(ada, thread, scribe, model):
    value = f"pw-{secrets.token_hex(20)}"
    for padding in ["", "." * 20]:
        thread.say("Thanks.", replyTo=thread.say(padding + value * 30)["id"])
    ada.post("secrets", name="TOKEN", value=value)

    thread.ask("@scribe what is it?")

    assert "[secret]" in model.requests[0].lines[1]["replyTo"]["text"]
    assert "pw-" not in model.requests[0].text


def test_a_reply_cannot_bring_in_another_threads_message(ada, thread):
    private = Thread.private(ada).say("For us alone.")
    chat = {"type": "chat", "text": "@scribe read this", "replyTo": private["id"]}

    assert ada.send("POST", f"{thread.path}/entries", chat).status_code == 400


def test_a_reply_to_a_fact_tells_nothing_of_a_private_document(ada, thread, scribe, model):
    pay = ada.document("One million.\n", "Salaries", private=True)
    ada.post(f"artifacts/{pay}/edits", baseVersion=1, content="Two million.\n", threadId=thread.id)
    [fact] = thread.entries("signal.artifact")

    assert thread.ask("@scribe what is this?", replyTo=fact["id"]).status == "completed"

    assert not any(word in model.requests[0].text for word in [pay, "Salaries", "signal.artifact"])
