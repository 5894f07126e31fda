"""The routes with which a page keeps its lists up to date, without reading them whole."""

import pytest

from documents.document import Document
from fairness.paging import every
from stage.thread import Thread

pytestmark = pytest.mark.both_databases

NO_INBOX = 'forbid (principal, action == Action::"read_inbox", resource);'


def recent(member, limit=100, **query):
    return [item["thread"]["title"] for item in every(member, "recent-threads", limit, **query)]


def start_run(thread):
    return thread.member.post("runs", kind="local", parentThreadId=thread.id, title="Work")


def refusals(admin):
    return admin.list("audit", outcome="refused")


def test_recent_threads_begin_with_the_one_that_was_last_written_in_or_made(ada):
    first, second, _ = (Thread.create(ada, title) for title in ["First", "Second", "Third"])
    assert recent(ada) == ["Third", "Second", "First"]

    first.say("Hello.")
    Thread.create(ada, "Fourth")
    ada.patch(f"{second.path}/mark", muted=True)

    assert recent(ada, limit=1) == ["Fourth", "First", "Third", "Second"]


def test_a_recent_thread_comes_as_its_own_routes_give_it(workspace, grace, thread):
    thread.say_together("Hello.", "@grace look")
    workspace.catch_up()

    [_, item] = grace.list("recent-threads")

    assert item == {"thread": grace.get(thread.path), "mark": grace.get(f"{thread.path}/mark")}
    assert item["mark"] in grace.list("marks")
    assert item["mark"]["unread"] == 2
    assert item["mark"]["mentions"] == len(grace.list("inbox")) == 1


def test_recent_threads_leave_out_those_of_runs_and_those_that_one_cannot_open(workspace, grace):
    ada, robot = workspace.ada, workspace.outside_bot("robot")
    thread = Thread.create(ada, "Open")
    Thread.private(ada, grace, title="Shared")
    Thread.direct(ada, robot.id).say("Between us.")
    for _ in range(3):
        Thread.private(ada, title="Hidden")
    Thread(ada, start_run(thread)["threadId"]).say("Working.")

    assert recent(grace, limit=1) == ["Open", "Shared"]
    assert recent(grace.scoped(threadIds=[thread.id])) == ["Open"]


def test_pinned_threads_come_in_one_page_for_as_long_as_one_can_open_them(ada, grace):
    board = Thread.private(ada)
    grant = ada.grant(board.id, grace)
    threads = [board, *(Thread.create(ada, title) for title in ["Old", "New", "Unpinned"])]
    for thread in threads:
        thread.say("Hello.")
        grace.patch(f"{thread.path}/mark", pinned=True)
    grace.patch(f"{threads[-1].path}/mark", pinned=False)

    page = grace.get("recent-threads", pinned=True, limit=1)
    assert [item["thread"]["title"] for item in page["items"]] == ["New", "Old", "Board"]
    assert page["next"] is None
    assert recent(ada, pinned=True) == []

    ada.delete(f"grants/{grant}")
    assert recent(grace, pinned=True) == ["New", "Old"]


def test_whoever_has_no_inbox_gets_threads_with_no_marks(workspace, ada, grace, thread):
    grace.patch(f"{thread.path}/mark", pinned=True)
    robot = workspace.outside_bot("robot")
    assert robot.list("recent-threads") == [{"thread": ada.get(thread.path)}]

    ada.post("guardrails", name="no-inbox", policy=NO_INBOX)

    for member in [grace, robot]:
        assert member.list("recent-threads") == [{"thread": ada.get(thread.path)}]
        assert member.list("recent-threads", pinned=True) == []
        assert member.send("GET", f"{thread.path}/mark").status_code == 403


def test_a_mark_is_its_holders_alone_and_a_hidden_thread_has_none(ada, grace, thread):
    child = Thread(ada, start_run(thread)["threadId"])
    said = child.say("Working.")

    mark = ada.patch(f"{child.path}/mark", readSeq=said["seq"], pinned=True)

    assert ada.get(f"{child.path}/mark") == mark
    hers = grace.get(f"{child.path}/mark")
    assert hers == mark | {"readSeq": hers["readSeq"], "pinned": False, "unread": 1}
    hidden = grace.send("GET", f"{Thread.private(ada).path}/mark")
    absent = grace.send("GET", f"threads/thr_{'0' * 32}/mark")
    assert (hidden.status_code, hidden.json()) == (404, absent.json())


def test_an_inbox_item_is_there_for_its_holder_until_it_leaves(workspace, ada, grace, thread):
    board = Thread.private(ada)
    grant = ada.grant(board.id, grace)
    for place in [thread, thread, board]:
        place.say("@grace look")
    proposal = Document.create(ada, "One.").propose("Two.")
    workspace.catch_up()
    items = grace.list("inbox")
    assert [grace.get(f"inbox/{item['id']}") for item in items] == items
    assert [item["kind"] for item in items] == ["proposal", "mention", "mention", "mention"]
    assert {ada.send("GET", f"inbox/{item['id']}").status_code for item in items} == {404}

    grace.post(f"{proposal}/reject")
    ada.delete(f"grants/{grant}")
    grace.delete(f"inbox/{items[2]['id']}")

    statuses = [grace.send("GET", f"inbox/{item['id']}").status_code for item in items]
    assert statuses == [404, 404, 404, 200]


def test_an_entry_that_is_not_in_ones_inbox_is_no_refusal_and_tells_nothing(ada, grace, thread):
    said = [thread.say("Hello."), Thread.private(ada).say("@grace cannot read this")]
    absent = f"ent_{'0' * 32}"

    answers = [grace.send("GET", f"inbox/{one}") for one in [absent, *(one["id"] for one in said)]]

    assert {(answer.status_code, answer.text) for answer in answers} == {(404, answers[0].text)}
    assert refusals(ada) == []


def test_unfinished_runs_are_those_at_work_in_threads_that_one_can_open(ada, grace, thread):
    runs = [start_run(place)["id"] for place in [thread, Thread.private(ada), thread, thread]]

    ada.post(f"runs/{runs[2]}/cancel")

    assert [run["id"] for run in every(grace, "unfinished-runs", 1)] == [runs[0], runs[3]]
    unfinished = [ada.get(f"runs/{run}") for run in runs if run != runs[2]]
    assert every(ada, "unfinished-runs", limit=2) == unfinished
