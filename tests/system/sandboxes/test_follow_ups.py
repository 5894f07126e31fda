"""A message in a sandbox's thread continues its work, as a new run."""

from stage.sandbox import HOLD, Run, define
from stage.thread import kind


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


def test_its_branch_holds_the_earlier_change_too(ada, thread, repository, origin):
    define(ada, repository=origin)
    first = Run.start(thread, "echo hello >greeting.txt")
    first.report()

    second = first.follow_up(ada, "echo bye >parting.txt")

    second.report()
    branch = f"byline/{second.id}"
    assert (repository.read(branch), repository.read(branch, "parting.txt")) == ("hello\n", "bye\n")


def test_a_notice_a_mention_and_an_outside_bots_message_are_none(
    workspace, ada, grace, shell, thread
):
    first = Run.start(thread, "true")
    first.report()

    first.child.say("echo one", notice=True)
    first.child.say("@grace look at this")
    first.child.by(workspace.outside_bot("relay")).say("echo three")

    workspace.catch_up()
    assert len(ada.list("runs")) == 1


def test_one_that_cannot_start_is_told_why(ada, shell, thread):
    first = Run.start(thread, "true")
    first.report()
    define(ada, secrets=["NPM_TOKEN"])

    asking = first.child.say("echo again")

    notice = first.child.wait_for(lambda entry: entry.get("causeId") == asking["id"])
    assert kind(notice) == "chat"
    assert "needs the secret NPM_TOKEN" in notice["payload"]["text"]
