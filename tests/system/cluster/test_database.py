"""The database goes away, or one workspace in it is locked."""

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from stage.member import HTTP
from stage.script import Answer, Gate
from stage.thread import Thread
from stage.wait import eventually
from stage.workspace import Workspace

pytestmark = [pytest.mark.postgres, pytest.mark.timeout(120)]

LISTENERS = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
WAITERS = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    """Holds the row that each write to this workspace locks."""
    command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", workspace.node.site.url]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as psql:
        slug = workspace.ada.slug
        lock = f"BEGIN; SELECT slug FROM workspaces WHERE slug = '{slug}' FOR UPDATE;"
        print(lock, file=psql.stdin, flush=True)
        assert psql.stdout.readline().strip() == slug
        try:
            yield
        finally:
            psql.communicate()


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_database_restart_delays_and_loses_nothing(
    postgres, node, ada, thread, scribe, model, other, mode
):
    gate = Gate()
    model.script(Answer(gate, "Done."))
    asking = thread.say("@scribe go")
    gate.wait_until_reached()

    postgres.stop(mode)
    try:
        gate.open()
        refused = ada.send("POST", f"{thread.path}/entries", {"type": "chat", "text": "refused"})
        health = [HTTP.get(f"{node.url}/{path}").status_code for path in ("healthz", "readyz")]
    finally:
        postgres.start()

    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert health == [200, 503]
    assert thread.by(ada.on(other)).settlement(asking).status == "completed"
    assert thread.said_by(scribe) == ["Done."]
    assert thread.said_by(ada.id) == ["@scribe go"]
    node.site.heads()


def test_nodes_listen_again_after_their_connections_are_cut(postgres, ada, thread, other):
    eventually(lambda: postgres.psql(LISTENERS) == "2")
    with thread.by(ada.on(other)).follow(offset="now") as events:
        assert postgres.cut_connections("query LIKE 'LISTEN%'") == 2
        said = thread.say("hello")
        assert next(data for name, data in events if name == "data") == [said]

    eventually(lambda: postgres.psql(LISTENERS) == "2")


def test_live_text_crosses_nodes_after_a_database_restart(
    postgres, ada, thread, scribe, model, other
):
    postgres.stop()
    postgres.start()
    eventually(lambda: postgres.psql(LISTENERS) == "2")
    model.script(Answer("word " * 50, Gate()))

    with (
        thread.follow(offset="now", drafts="true") as here,
        thread.by(ada.on(other)).follow(offset="now", drafts="true") as there,
    ):
        thread.say("@scribe go")
        for events in (here, there):
            assert next(data["text"] for name, data in events if name == "draft").startswith("word")


def test_a_locked_workspace_holds_up_neither_its_readers_nor_another_workspace(
    postgres, node, workspace, ada, thread, other
):
    neighbour = Workspace(node).ada
    next_door = Thread.create(neighbour)

    with ThreadPoolExecutor() as pool:
        with locked(workspace):
            waiting = [pool.submit(thread.by(ada.on(at)).say, "late") for at in (node, other)]
            eventually(lambda: int(postgres.psql(WAITERS)) >= 2)

            for at in (node, other):
                next_door.by(neighbour.on(at)).say("on time")
                assert thread.by(ada.on(at)).said_by(ada.id) == []
        assert all(write.result() for write in waiting)


def test_a_node_that_freezes_with_a_workspaces_lock_loses_it(
    postgres, node, workspace, ada, thread
):
    with ThreadPoolExecutor() as pool:
        other = node.site.node()
        with locked(workspace):
            frozen = pool.submit(
                ada.send, "POST", f"{thread.path}/entries", {"type": "chat", "text": "frozen"}
            )
            eventually(lambda: int(postgres.psql(WAITERS)) >= 1)
            node.pause()

        try:
            thread.by(ada.on(other)).say("moving on")
        finally:
            node.resume()
        status = frozen.result().status_code

    # What froze may have been a worker's write, and then the caller's lands late.
    assert (status, thread.said_by(ada.id)) in [
        (503, ["moving on"]),
        (201, ["moving on", "frozen"]),
    ]


def test_a_node_is_not_ready_while_the_database_takes_no_writes(postgres, node, ada, thread):
    def readiness() -> int:
        return HTTP.get(f"{node.url}/readyz").status_code

    postgres.configure(default_transaction_read_only="on")
    try:
        chat = {"type": "chat", "text": "Hello."}
        eventually(lambda: ada.send("POST", f"{thread.path}/entries", chat).is_server_error)
        assert readiness() == 503
    finally:
        postgres.configure()

    eventually(lambda: readiness() == 200)
    thread.say("It takes them again.")
