"""Documents that an admin pins to a bot, which are its memory."""

import json

import pytest

from stage.pages import size
from stage.script import Call
from stage.thread import Thread

PAY = "The zeppelin costs nine million.\n"


@pytest.fixture
def pin(ada, scribe):
    return lambda *documents: ada.patch(f"bots/{scribe}", artifactIds=documents)


def pinned(request):
    return [line["pinnedDocument"] for line in request.lines if "pinnedDocument" in line]


def pins_seen_by(member):
    [bot] = [bot for bot in member.list("bots") if bot["name"] == "scribe"]
    return bot["artifactIds"]


@pytest.mark.both_databases
def test_a_bot_remembers_in_every_thread_what_a_person_accepted(ada, thread, pin, model):
    memory = ada.document("We ship on Monday.\n", "Memory")
    pin(memory)
    edits = [{"old": "Monday", "new": "Friday"}]
    model.script(Call("edit_artifact", artifactId=memory, baseVersion=1, edits=edits))

    thread.ask("@scribe remember that we ship on Friday")
    other = Thread.create(ada, "Other")
    other.ask("@scribe when do we ship?")
    ada.post(f"proposals/{model.requests[1].results[0]['proposalId']}/accept")
    other.ask("@scribe and now?")

    named = {"id": memory, "kind": "doc", "name": "Memory"}
    before = named | {"version": 1, "content": "We ship on Monday.\n"}
    after = named | {"version": 2, "content": "We ship on Friday.\n"}
    firsts = [request.lines[0] for request in model.requests]
    assert firsts == [{"pinnedDocument": document} for document in [before] * 3 + [after]]
    assert "We ship" not in model.requests[0].system


def test_a_private_one_is_in_view_only_where_all_may_read_it(
    ada, grace, thread, scribe, pin, model
):
    pay, runbook = ada.document(PAY, "Salaries", private=True), ada.document("Open.\n", "Runbook")
    pin(pay, runbook)
    board = Thread.private(ada, grace)

    def in_view(place):
        assert place.ask("@scribe what do you know?").status == "completed"
        request = model.requests[-1]
        names = [document["name"] for document in pinned(request)]
        assert {word in request.text for word in [pay, "Salaries", "zeppelin"]} == {len(names) == 2}
        return names

    assert in_view(Thread.direct(ada, scribe)) == ["Salaries", "Runbook"]
    for place in [thread, board, Thread.direct(grace, scribe)]:
        assert in_view(place) == ["Runbook"]
    grant = ada.grant(pay, grace, "viewer")
    assert in_view(board) == ["Salaries", "Runbook"]
    ada.delete(f"grants/{grant}")
    assert in_view(board) == ["Runbook"]


def test_another_admin_neither_sees_nor_drops_nor_makes_a_pin_of_what_they_cannot_read(
    workspace, ada, scribe, pin
):
    olga, path = workspace.person("olga", "admin"), f"bots/{scribe}"
    pay, runbook = ada.document(PAY, private=True), ada.document("Open.\n")
    pin(pay)

    assert pins_seen_by(olga) == []
    assert olga.patch(path, artifactIds=[runbook])["artifactIds"] == [runbook]
    assert set(pins_seen_by(ada)) == {pay, runbook}
    assert pay not in olga.send("GET", "stream").text
    hidden, absent = (
        olga.send("PATCH", path, {"artifactIds": [one]}) for one in [pay, f"art_{'0' * 32}"]
    )
    assert (hidden.status_code, hidden.json()) == (404, absent.json())


def test_only_an_admin_pins_and_only_to_a_hosted_bot(workspace, ada, grace, scribe):
    change = {"artifactIds": [ada.document("Open.\n")]}

    assert grace.send("PATCH", f"bots/{scribe}", change).status_code == 403
    assert ada.send("PATCH", f"bots/{workspace.outside_bot('scout').id}", change).status_code == 400


def test_twenty_long_ones_are_each_named_and_leave_room_for_the_question(
    ada, thread, scribe, pin, model
):
    ada.patch("models/scripted", contextTokens=8000)
    *documents, extra = (ada.document("So on. " * 500, f"Part {n}") for n in range(21))
    pin(*documents)

    assert thread.ask("@scribe what do you know?").status == "completed"

    [request] = model.requests
    assert [document["id"] for document in pinned(request)] == documents
    assert request.lines[-1]["text"] == "@scribe what do you know?"
    assert size(request) < 3 * 8000
    too_many = {"artifactIds": [*documents, extra]}
    assert ada.send("PATCH", f"bots/{scribe}", too_many).status_code == 400


def test_a_long_one_says_where_to_read_on_and_a_short_one_stays_whole(ada, thread, pin, model):
    ada.patch("models/scripted", contextTokens=8000)
    text = "".join(f"{n}. Größe.\n" for n in range(2000))
    pin(ada.document(text, "Manual"), ada.document("Be brief.\n", "Style"))

    thread.ask("@scribe what do you know?")

    manual, style = pinned(model.requests[0])
    rest = ada.post("tools/read_artifact", artifactId=manual["id"], offset=manual["nextOffset"])
    assert manual["contentPart"] + rest["contentPart"] == text
    assert (bool(manual["contentPart"]), "content" in manual) == (True, False)
    assert style["content"] == "Be brief.\n"


def test_they_are_masked_and_reach_no_summary_and_no_other_bot(workspace, ada, thread, pin, model):
    ada.patch("models/scripted", contextTokens=8000)
    workspace.hosted_bot("editor")
    pin(ada.document("The zeppelin's key is hunter2-hunter2.\n"))
    ada.post("secrets", name="TOKEN", value="hunter2-hunter2")
    thread.say_together(*(f"Point {n}. {'So on. ' * 20}" for n in range(60)))
    model.script("They made points.", "@editor go on")

    thread.ask("@scribe where are we?")
    thread.settlement(thread.entries("chat")[61])

    summarizing, answering, *passed_on = model.requests
    assert pinned(answering)[0]["content"] == "The zeppelin's key is [secret].\n"
    assert not any("zeppelin" in request.text for request in [summarizing, *passed_on])


def test_an_archived_one_is_out_of_view(ada, thread, pin, model):
    old = ada.document("Out of date.\n")
    pin(old)
    ada.post(f"artifacts/{old}/archive")

    assert thread.ask("@scribe what do you know?").status == "completed"

    assert pinned(model.requests[0]) == []


def test_the_command_line_pins_by_name_and_unpins(workspace, ada, model):
    workspace.add_model(model)
    documents = [ada.document("One.\n", "Memory"), ada.document("Two.\n", "Style guide")]

    def settings(*command):
        bot = json.loads(ada.printed("bot", *command, "--json"))
        return bot["artifactIds"], bot["maxSteps"]

    made = settings("create", "scribe", "--model", "scripted", "--pin", "Memory", "Style guide")
    assert made == (documents, 16)
    assert settings("set", "scribe", "--max-steps", "40") == (documents, 40)
    assert settings("set", "scribe", "--pin") == ([], 40)
