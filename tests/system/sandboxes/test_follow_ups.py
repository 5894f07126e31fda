"""A message to the agent in a sandbox's thread continues its work, as a new run."""

from stage.sandbox import HOLD, Run, api_call, define
from stage.thread import kind

TO_AGENT = {"type": "chat", "text": "true", "toAgent": True}


def test_only_the_same_principal_gets_the_same_folder(ada, grace, shell, thread):
    look = "cat note ~/note || echo nothing"
    first = Run.start(thread, "echo mine | tee note ~/note")
    first.report()

    assert first.follow_up(ada, look).report() == "mine\nmine"
    assert first.follow_up(grace, look).report() == "nothing"


def test_one_that_comes_early_waits_its_turn(workspace, ada, shell, thread):
    first = Run.start(thread, f"{HOLD}; echo first >note")
    first.wait_until_it_prints("held")

    second = first.follow_up(ada, "cat note")

    assert second.show()["status"] == "queued"
    first.release()
    assert (first.report(), second.report()) == ("held", "first")


def test_a_stopped_run_can_be_continued(ada, shell, thread):
    first = Run.start(thread, f"echo half >note; {HOLD}")
    first.wait_until_it_prints("held")
    first.cancel()
    assert first.end() == "cancelled"

    assert first.follow_up(ada, "cat note").report() == "half"


def test_chatter_starts_no_run(workspace, ada, grace, shell, thread):
    first = Run.start(thread, "true")
    first.report()

    first.child.say("lol nice")
    first.child.by(grace).say("@ada look at this")

    workspace.catch_up()
    assert len(ada.list("runs")) == 1


def test_a_message_to_the_agent_is_refused_where_there_is_none(thread):
    refused = thread.member.send("POST", f"{thread.path}/entries", TO_AGENT)

    assert refused.status_code == 400
    assert "toAgent is for the thread of a sandbox run" in refused.text


def test_a_run_cannot_ask_itself_for_more(ada, shell, thread):
    run = Run.start(thread, api_call("threads/$BYLINE_THREAD/entries", TO_AGENT))

    assert run.report() == "400"


def test_the_command_line_sends_one(ada, shell, thread):
    first = Run.start(thread, "echo mine >note")
    first.report()

    sent = ada.cli("run", "send", first.id, "cat note")

    assert sent.returncode == 0, sent.stderr
    assert Run.under(thread, lambda entry: entry["payload"]["runId"] != first.id).report() == "mine"


def test_one_that_cannot_start_is_told_why(ada, shell, thread):
    first = Run.start(thread, "true")
    first.report()
    define(ada, secrets=["NPM_TOKEN"])

    asking = first.child.say("echo again", toAgent=True)

    notice = first.child.wait_for(lambda entry: entry.get("causeId") == asking["id"])
    assert kind(notice) == "chat"
    assert "needs the secret NPM_TOKEN" in notice["payload"]["text"]
