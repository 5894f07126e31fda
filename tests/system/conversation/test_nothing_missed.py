"""What reaches an inbox, and what live readers are told."""

import pytest

from rules.installed import BY_HAND, Rule, definition, notice
from stage.script import Refusal
from stage.thread import Thread, follow
from stage.wait import eventually


@pytest.mark.both_databases
def test_a_direct_message_and_a_reply_reach_their_people(ada, grace, linus, thread, inbox):
    direct = Thread.direct(ada, grace.id)
    direct.beside(direct.say("**Lunch?**")).say("At one.")
    hers = thread.by(grace).say("Done.")
    thread.say("Thanks :tada:", replyTo=hers["id"])

    assert inbox(grace) == [("reply", "Thanks 🎉"), ("direct", "At one."), ("direct", "Lunch?")]
    assert inbox(ada) == inbox(linus) == []
    direct.by(grace).mark(readSeq=2**60)
    assert len(inbox(grace)) == 2


@pytest.mark.both_databases
def test_a_burst_that_takes_the_director_many_passes_tells_each_mention_once(grace, thread, inbox):
    texts = [f"@grace {n}" if n % 5 == 0 else f"@nobody {n}" for n in range(400)]

    thread.say_together(*texts)

    assert inbox(grace) == [("mention", text) for text in texts[::5]][::-1]


@pytest.mark.both_databases
def test_a_side_thread_reaches_those_who_take_part_until_they_leave(
    ada, grace, linus, thread, inbox
):
    side = thread.beside(thread.say("Plan?"))
    side.by(grace).say("One.")
    assert inbox(ada) == [("reply", "One.")]

    side.mark(joined=False)
    side.by(linus).say("Two.")

    assert (inbox(ada), inbox(grace)) == ([("reply", "One.")], [("reply", "Two.")])
    assert [one["thread"]["id"] for one in grace.list("recent-threads", joined=True)] == [side.id]


@pytest.mark.both_databases
def test_here_reaches_who_has_joined_and_a_group_its_members(ada, grace, linus, thread, inbox):
    ada.group("oncall", linus)
    thread.by(grace).mark(joined=True)

    thread.say_together("@here one", "\uff20OnCall two", "`@here`")
    Thread.private(ada, grace).say("@channel and @oncall")

    assert inbox(grace) == [("mention", "@channel and @oncall"), ("mention", "@here one")]
    assert (inbox(linus), inbox(ada)) == ([("mention", "\uff20OnCall two")], [])


@pytest.mark.both_databases
def test_notify_brings_all_of_a_thread_or_none_of_it(grace, linus, thread, inbox):
    thread.by(grace).mark(notify="all")
    linus.printed("thread", "mark", "Launch", "--notify", "none")

    thread.beside(thread.say("@linus one")).say("@linus aside")
    thread.say("Old.", attribution={"name": "Jo"})

    assert sorted(inbox(grace)) == [("message", "@linus aside"), ("message", "@linus one")]
    assert inbox(linus) == []
    assert thread.by(grace).mark()["mentions"] == 0


def test_an_edit_tells_only_those_whom_it_is_the_first_to_mention(ada, grace, linus, thread, inbox):
    posted = thread.say("@grace look")
    for member in [grace, linus]:
        thread.by(member).mark(readSeq=posted["seq"])

    ada.edit(posted, "@grace @linus look")

    assert (inbox(grace), inbox(linus)) == ([], [("mention", "@grace @linus look")])
    assert linus.list("inbox")[0]["messageId"] == posted["id"]
    thread.by(linus).mark(seenFrom=posted["seq"] + 1, readSeq=10**9)
    assert len(inbox(linus)) == 1
    thread.by(linus).mark(seenFrom=posted["seq"], readSeq=posted["seq"])
    assert inbox(linus) == []


def test_the_end_of_work_reaches_whoever_asked(ada, grace, thread, scribe, model, inbox):
    hers = thread.by(grace)
    model.script("Here it is.", Refusal(400, "no"))
    hers.ask("@scribe one")
    hers.ask("@scribe two")
    grace.printed("run", "--thread", "Launch", "--", "true")
    Rule.install(ada, **definition(BY_HAND, notice("Ran.")))
    (rule,) = grace.list("rules")
    grace.post(f"rules/{rule['name']}/runs", threadId=thread.id)

    eventually(lambda: len(inbox(grace)) == 4)

    assert [kind for kind, _ in inbox(grace)] == ["finished", "finished", "failed_turn", "reply"]
    assert inbox(ada) == []


def test_mentioning_someone_who_cannot_read_the_thread_warns(ada, grace, linus, scribe):
    board = Thread.private(ada, grace)
    ada.group("all", grace, linus)

    check = ada.post(f"{board.path}/mention-check", text="@all @scribe @nobody")
    done = ada.cli("thread", "post", "Board", "@linus, @grace: look")

    assert check == {"unreachedIds": [linus.id]}
    assert (done.returncode, done.stderr) == (
        0,
        "linus cannot read this thread, and was not told.\n",
    )


def hints_until(events, last):
    heard = []
    for name, data in events:
        if name == "hint" and data["type"] not in ("alive", "active"):
            heard.append(data)
            if data["type"] == last:
                return heard
    raise AssertionError(f"no {last} came, only {heard}")


def test_typing_reaches_only_a_threads_readers_and_is_not_stored(ada, grace, linus, thread):
    board = Thread.private(ada, grace)
    head = ada.list("audit", order="newest", limit=1)

    with follow(linus, "stream", offset="now", hints="true") as events:
        ada.post("presence", typingIn=board.id)
        answer = grace.post("presence", typingIn=thread.id)
        heard = hints_until(events, "typing")

    assert heard == [{"type": "typing", "personId": grace.id, "threadId": thread.id}]
    assert answer == {"activeIds": sorted([ada.id, grace.id])}
    assert ada.list("audit", order="newest", limit=1) == head


def test_a_person_alone_is_told_of_their_marks_their_inbox_and_their_access(ada, grace, thread):
    board = Thread.private(ada)

    with follow(grace, "stream", offset="now", hints="true") as events:
        thread.mark(pinned=True)
        mark = thread.by(grace).mark(muted=True)
        assert hints_until(events, "mark") == [{"type": "mark", "mark": mark}]
        thread.say("@grace")
        assert hints_until(events, "inbox") == [{"type": "inbox"}]
        ada.delete(f"grants/{ada.grant(board.id, grace)}")
        for _ in range(2):
            assert hints_until(events, "access") == [{"type": "access"}]

    scoped = grace.scoped(threadIds=[thread.id])
    with follow(scoped, "stream", offset="now", hints="true") as events:
        grace.patch(f"threads/{thread.id}/mark", pinned=False)
        thread.say("no hint comes before this")
        assert next(name for name, _ in events if name != "control") == "data"
