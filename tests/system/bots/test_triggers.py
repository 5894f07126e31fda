import pytest

from stage.script import Call, Refusal
from stage.thread import Thread


def answered(workspace, thread, bot):
    """The texts that a bot has answered, once all is quiet."""
    workspace.come_to_rest(thread)
    chats = {chat["id"]: chat for chat in thread.entries("chat")}
    answers = [chat["payload"] for chat in chats.values() if chat["authorId"] == bot]
    return [chats[answer["replyTo"]]["payload"]["text"] for answer in answers]


def test_a_mention_bot_answers_nothing_else(workspace, thread, scribe):
    for text in ["before", "@scribe now", "after"]:
        thread.say(text)

    assert answered(workspace, thread, scribe) == ["@scribe now"]


def test_an_always_bot_answers_each_persons_message_in_its_threads(workspace, ada, thread, scribe):
    ada.patch(f"bots/{scribe}", trigger="always", threadIds=[thread.id])
    other = Thread.create(ada, "Other")
    thread.say("hello")
    thread.say("@scribe once only")
    thread.say("a notice", notice=True)
    thread.by(workspace.outside_bot("scout")).say("a bot's remark")
    other.say("hello")
    other.say("@scribe here too")

    assert answered(workspace, thread, scribe) == ["hello", "@scribe once only"]
    assert answered(workspace, other, scribe) == ["@scribe here too"]


def test_a_follow_bot_stays_with_a_person_until_they_address_another(
    workspace, ada, grace, thread, scribe
):
    ada.patch(f"bots/{scribe}", trigger="follow")
    other = Thread.create(ada, "Other")
    thread.say("before")
    thread.say("@scribe start")
    thread.by(grace).say("someone else's remark")
    other.say("elsewhere")
    thread.say("go on")
    thread.say("@grace what do you think?")
    thread.say("after")

    assert answered(workspace, thread, scribe) == ["@scribe start", "go on"]
    assert answered(workspace, other, scribe) == []


@pytest.fixture
def ambient(ada, scribe, model):
    ada.post("models", name="cheap", api=model.api, baseUrl=model.url, model="judge")
    ada.patch(f"bots/{scribe}", trigger="ambient", ambientModel="cheap", pauseSeconds=0)
    return scribe


@pytest.mark.both_formats
def test_an_ambient_bot_speaks_if_the_cheap_model_says_so_and_has_no_tools(
    ada, thread, ambient, model
):
    model.script("Yes.", Call("read_artifact", artifactId=ada.document("Plans.")), "A thought.")

    assert thread.ask("Does anyone know?").status == "completed"

    assert [request.body["model"] for request in model.requests] == ["judge", "tiny", "tiny"]
    assert not any(request.tools for request in model.requests)
    assert "error" in model.requests[-1].results[0]
    assert thread.said_by(ambient) == ["A thought."]


def test_an_ambient_bot_with_nothing_to_add_leaves_no_line(ada, thread, ambient, model):
    model.script("NO")

    assert thread.ask("Lunch?").status == "skipped"

    assert len(model.requests) == 1
    assert {entry["payload"]["ambient"] for entry in thread.entries("signal.dispatch.")} == {True}
    assert ada.printed("thread", "read", "Launch").rstrip().endswith("Lunch?")
    assert "Lunch?" in ada.printed("thread", "read", "Launch", "--last", "1")


def test_an_ambient_bot_whose_model_fails_does_leave_one(ada, thread, ambient, model):
    model.script(Refusal(401))

    assert thread.ask("Lunch?").status == "failed"

    assert "failed" in ada.printed("thread", "read", "Launch", "--last", "1")


@pytest.mark.both_databases
def test_an_ambient_bot_waits_for_a_pause_but_not_when_mentioned(
    workspace, ada, thread, ambient, model
):
    ada.patch(f"bots/{ambient}", pauseSeconds=3600)
    thread.say("one")
    last = thread.say("two")
    workspace.catch_up()

    [turn] = thread.turns()
    assert (turn["entryId"], turn["status"], turn["ambient"]) == (last["id"], "queued", True)
    assert thread.ask("@scribe now").status == "completed"
    assert not thread.entries("signal.dispatch.completed")[0]["payload"].get("ambient")
    assert thread.entries("signal.turn.queued") == []
    assert [request.body["model"] for request in model.requests] == ["tiny"]
    assert thread.turns() == []


def test_an_ambient_bot_speaks_when_the_pause_is_over(ada, thread, ambient, model):
    ada.patch(f"bots/{ambient}", pauseSeconds=1)
    model.script("YES")

    assert thread.ask("Does anyone know?").status == "completed"
