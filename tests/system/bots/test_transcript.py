"""What readers are told of a turn: at the command line, and in other bots' prompts."""

import json
import re

import pytest

from stage.binary import BINARY
from stage.script import Answer, Call
from stage.thread import Thread

HALF = "Run it on every host except"


def bylines(printed):
    return re.findall(r"^\S.*", printed, re.MULTILINE)


def test_last_counts_what_is_printed(ada, thread, scribe, model):
    model.script("Friday.")
    thread.ask("@scribe when do we ship?")
    beats = [{"type": "signal.thread.pi_heartbeat"}] * 150
    assert ada.send("POST", f"{thread.path}/entries", beats).is_success

    one, two = (ada.printed("thread", "read", "Launch", "--last", count) for count in "12")
    as_json = json.loads(ada.printed("thread", "read", "Launch", "--last", "1", "--json"))

    assert (len(bylines(one)), "Friday." in one) == (1, True)
    assert [byline.split()[0] for byline in bylines(two)] == ["ada", "scribe"]
    assert [entry["id"] for entry in as_json["items"]] == [thread.entries()[-1]["id"]]


def test_following_begins_with_the_answer_and_prints_it_once(ada, thread, scribe, model, launch):
    model.script("Friday.")
    thread.ask("@scribe when do we ship?")

    process = launch(ada, BINARY, "thread", "follow", "Launch", "--last", "1")

    texts = (line.removeprefix("  │ ") for line in process.stdout if line.startswith("  │ "))
    assert next(texts) == "Friday.\n"
    thread.say("Thanks.")
    assert next(texts) == "Thanks.\n"


@pytest.mark.parametrize("why", ["length", "filter"])
def test_a_cut_answer_is_marked_for_every_reader(workspace, ada, thread, scribe, model, why):
    workspace.hosted_bot("deployer")
    model.script(Answer(HALF, finish=why), Call("read_thread", threadId=thread.id))
    thread.ask("@scribe where do we run it?")
    answer = thread.entries("chat")[-1]

    thread.ask("@deployer do that", replyTo=answer["id"])

    assert (answer["payload"]["text"], answer["payload"]["cut"]) == (HALF, why)
    request = model.requests[-1]
    for lines in [request.lines, request.results[0]["items"]]:
        assert [line.get("cut") for line in lines] == [None, why, None]
    assert request.lines[-1]["replyTo"]["cut"] == why
    marked = [one for one in bylines(ada.printed("thread", "read", "Launch")) if "cut short" in one]
    assert [byline.split()[0] for byline in marked] == ["scribe"]


def test_a_bot_is_told_that_its_own_answer_was_cut(thread, scribe, model):
    model.script(Answer(HALF, finish="length"))
    thread.ask("@scribe where do we run it?")

    thread.ask("@scribe go on")

    request = model.requests[1]
    [earlier] = [
        text for text in request.texts("assistant") + request.texts("user") if HALF in text
    ]
    assert "cut" in earlier


def test_a_cut_answer_is_still_marked_once_it_is_shared(ada, thread, scribe, model):
    direct = Thread.direct(ada, scribe)
    model.script(Answer(HALF, finish="length"))
    direct.ask("Where do we run it?")

    shared = ada.post(f"entries/{direct.entries('chat')[-1]['id']}/share", threadId=thread.id)

    assert shared["payload"]["cut"] == "length"
    assert "cut short" in bylines(ada.printed("thread", "read", "Launch"))[-1]
    [line] = ada.post("tools/read_thread", threadId=thread.id)["items"]
    assert (line["cut"], line["sharedAnswer"]["itsOwnWords"]) == ("length", HALF)


def test_no_caller_marks_a_message_as_cut(ada, thread):
    chat = {"type": "chat", "text": HALF, "cut": "length"}

    for route in ["entries", "stream"]:
        assert ada.send("POST", f"{thread.path}/{route}", chat).status_code == 400
