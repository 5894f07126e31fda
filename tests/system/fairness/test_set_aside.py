"""What a worker fails on is set aside, reported once and tried again, while all else goes on."""

import re
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest

from fairness.paging import caught_up, end_of
from rules.installed import Rule, definition, notice, saying
from stage.member import HTTP
from stage.sandbox import define
from stage.thread import Thread, kind
from stage.wait import eventually

SET_ASIDE = "signal.work.set_aside"


@dataclass(frozen=True)
class Work:
    """Something that is started in a thread, and that `worker` can do only by writing a row."""

    worker: str
    table: str
    # Picks that row, given the thread's id.
    row: str
    start: Callable[[Thread], Any]
    # What has come of it in the thread.
    results: Callable[[Thread], list[Any]]


def mentions(thread):
    return [item for item in thread.member.list("inbox") if item["threadId"] == thread.id]


def answers(thread):
    return [text for text in thread.said() if text == "Done."]


def notices(thread):
    return [text for text in thread.said() if text == "Noted."]


def handovers(thread):
    return thread.entries("signal.thread.child_finished")


def cancel_a_run(thread):
    run = thread.member.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    thread.member.post(f"runs/{run['id']}/cancel")


def queue_a_run(thread):
    task = {"environment": "shell", "task": "true", "title": "Work"}
    thread.member.post("runs", kind="sandbox", parentThreadId=thread.id, **task)


@pytest.fixture
def work(request, workspace, ada):
    name = request.param
    if name == "a mention":
        robot = workspace.outside_bot("robot")
        row = "NEW.thread_id = '{}'"
        return Work("director", "notices", row, lambda one: one.by(robot).say("@ada"), mentions)
    if name in ["a bot's mention", "a turn"]:
        request.getfixturevalue("scribe")
        worker, status = ("turns", "started") if name == "a turn" else ("director", "queued")
        row = f"NEW.thread_id = '{{}}' AND NEW.status = '{status}'"
        return Work(worker, "turns", row, lambda one: one.say("@scribe go"), answers)
    if name in ["a rule's firing", "a rule's run"]:
        Rule.install(ada, **definition(saying("outage"), notice()))
        worker, steps = ("steps", "<>") if name == "a rule's run" else ("rules", "=")
        row = f"NEW.firing LIKE '%{{}}%' AND NEW.steps {steps} '[]'"
        return Work(worker, "rule_runs", row, lambda one: one.say("An outage."), notices)
    if name == "a run's handover":
        row = "NEW.parent_thread_id = '{}' AND NEW.handover_seq IS NOT NULL"
        return Work("reconciler", "runs", row, cancel_a_run, handovers)
    define(ada)
    row = "NEW.parent_thread_id = '{}' AND NEW.status = 'running'"
    return Work("runner", "runs", row, queue_a_run, handovers)


every_kind_of_work = pytest.mark.parametrize(
    "work",
    [
        "a mention",
        "a bot's mention",
        "a turn",
        "a rule's firing",
        "a rule's run",
        "a run's handover",
        pytest.param("a queued run", marks=pytest.mark.needs("bwrap")),
    ],
    indirect=True,
)


@contextmanager
def failing(site, work, thread):
    """Makes the database refuse the row that this work needs in this thread."""
    trigger = f"CREATE TRIGGER fault BEFORE INSERT ON {work.table} FOR EACH ROW"
    trigger += f" WHEN ({work.row.format(thread.id)})"
    if site.database:
        body = "BEGIN RAISE EXCEPTION ''a fault''; END"
        site.sql(f"CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        site.sql(f"{trigger} EXECUTE FUNCTION fault()")
    else:
        site.sql(f"{trigger} BEGIN SELECT RAISE(ABORT, 'a fault'); END")
    try:
        yield
    finally:
        site.sql("DROP FUNCTION fault CASCADE" if site.database else "DROP TRIGGER fault")


def of_workspace(member):
    return f"workspace = (SELECT workspace FROM workspaces WHERE slug = '{member.slug}')"


def has_failed(member, times):
    return member.node.site.count(f"troubles WHERE {of_workspace(member)} AND failures >= {times}")


def hurry(member, work, until=lambda: True):
    """Brings each next try forward, and wakes the worker with the same work in another thread."""

    def try_again():
        member.node.site.sql(f"UPDATE troubles SET due_at = 0 WHERE {of_workspace(member)}")
        other = Thread.create(member, "Other")
        work.start(other)
        eventually(lambda: work.results(other), pause=0.02)
        return until()

    eventually(try_again, pause=0)


def counted(node, worker):
    metrics = HTTP.get(f"{node.url}/metrics").text
    line = re.search(rf'^byline_set_aside_total{{worker="{worker}"}} (\d+)$', metrics, re.MULTILINE)
    return int(line[1]) if line else 0


def reports(member, offset="-1"):
    entries = caught_up(member, offset=offset)
    return [entry["payload"]["worker"] for entry in entries if kind(entry) == SET_ASIDE]


@pytest.mark.both_databases
@every_kind_of_work
def test_work_that_keeps_failing_is_reported_once_and_holds_up_no_other(node, ada, thread, work):
    earlier = counted(node, work.worker)

    with failing(node.site, work, thread):
        work.start(thread)
        hurry(ada, work, until=lambda: has_failed(ada, 4))

        assert work.results(thread) == []
        assert reports(ada) == [work.worker]
        assert counted(node, work.worker) == earlier + 1

    hurry(ada, work, until=lambda: work.results(thread))
    hurry(ada, work)
    assert len(work.results(thread)) == 1
    assert not has_failed(ada, 1)
    assert reports(ada) == [work.worker]


@every_kind_of_work
def test_work_whose_fault_passes_is_done_with_no_further_prompt(node, ada, thread, work):
    with failing(node.site, work, thread):
        work.start(thread)
        eventually(lambda: has_failed(ada, 1))

    assert len(eventually(lambda: work.results(thread))) == 1


@pytest.mark.own_server
@pytest.mark.parametrize("work", ["a mention", "a rule's firing"], indirect=True)
def test_an_entry_that_is_set_aside_is_acted_on_after_a_crash(node, ada, thread, work):
    with failing(node.site, work, thread):
        work.start(thread)
        eventually(lambda: has_failed(ada, 1))
        node.kill()

    node.start()

    assert len(eventually(lambda: work.results(thread))) == 1


@pytest.mark.both_databases
@pytest.mark.own_server
def test_mentions_rules_and_search_go_on_past_a_damaged_entry(node, ada, grace, thread, scribe):
    site = node.site
    Rule.install(ada, **definition(saying("outage"), notice()))
    damaged = thread.say("Lunch?")
    offset = end_of(ada)
    node.stop()
    payload = '{"type":"chat","text":"@grace an outage'
    site.sql(
        f"UPDATE entries SET payload = '{payload}' "
        f"WHERE {of_workspace(ada)} AND seq = {damaged['seq']}"
    )
    # No worker has come to it yet.
    site.sql(f"UPDATE cursors SET seq = {damaged['seq'] - 1} WHERE seq >= {damaged['seq']}")
    if site.database:
        site.sql("TRUNCATE search, search_positions, search_resources")
    else:
        (site.data / "byline.search.db").unlink()

    node.start()

    later = Thread.create(ada, "Later")
    said = later.say("@grace @scribe an outage")
    eventually(lambda: answers(later) and notices(later))
    assert [item["id"] for item in grace.list("inbox")] == [said["id"]]
    hits = eventually(lambda: ada.list("search", q="outage"))
    assert [hit["entryId"] for hit in hits] == [said["id"]]
    eventually(lambda: {"director", "rules"} <= set(reports(ada, offset)))
    assert [counted(node, worker) for worker in ["director", "rules", "indexer"]] == [1, 1, 1]
