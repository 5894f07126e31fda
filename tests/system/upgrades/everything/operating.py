"""What an operator does to a site, and what goes wrong there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from operating.sample import FAR_OFF
from stage.site import Node
from stage.thread import Thread, kind
from stage.workspace import Workspace
from upgrades.everything.scene import Scene

FAR_OFF_MS = int(datetime.fromisoformat(FAR_OFF).timestamp() * 1000)
FAULT = """
CREATE TRIGGER fault BEFORE INSERT ON turns WHEN NEW.status = 'started'
BEGIN SELECT RAISE(ABORT, 'a fault'); END
"""


@contextmanager
def stopped(node: Node) -> Iterator[None]:
    node.stop()
    yield
    node.start()


def lose_the_key(workspace: Workspace) -> None:
    """This comes first, since it takes every secret with it."""
    site = workspace.node.site
    workspace.ada.post("secrets", name="LOST", value="a-value-that-was-lost")
    with stopped(workspace.node):
        (site.data / "secret.key").unlink()
        site.admin("forget-secrets")


def add_silent_run(workspace: Workspace) -> None:
    node, usual = workspace.node, workspace.node.flags
    with stopped(node):
        node.flags = (*usual, "--stuck-after=2")
    thread = Thread.create(workspace.ada, "Silence")
    run = workspace.ada.post("runs", kind="local", parentThreadId=thread.id, title="Fall silent")
    runner = workspace.ada.with_token(run["token"])
    runner.post(f"threads/{run['threadId']}/entries", type="signal.thread.pi_heartbeat")
    thread.wait_for(lambda entry: kind(entry) == "signal.thread.child_finished")
    with stopped(node):
        node.flags = usual


def add_work_set_aside(scene: Scene) -> None:
    """The turn is then stopped, so nothing tries it again."""
    thread = Thread.create(scene.ada, "Stuck")
    scene.site.sql(FAULT)
    asking = thread.say("@helper go")
    thread.wait_for(lambda entry: kind(entry) == "signal.work.set_aside")
    scene.ada.post(f"{thread.path}/stop")
    assert thread.settlement(asking).status == "stopped"
    scene.site.sql("DROP TRIGGER fault")


def restore_and_rotate(scene: Scene) -> None:
    """A restore makes `seq` jump, which has the log's index filed without thousands of entries."""
    site = scene.site
    backup, old = site.folder / "backup.db", site.folder / "old"
    with stopped(scene.workspace.node):
        site.admin("backup", backup)
        shutil.move(site.data, old)
        site.admin("restore", backup, "--key", old / "secret.key")
        site.admin("rotate-key")


def put_off_deadlines(scene: Scene) -> None:
    """A call waits for only a day, and no setting changes that. Its turn would then go on."""
    with stopped(scene.workspace.node):
        scene.site.sql(f"""
            UPDATE approvals SET expires_at = {FAR_OFF_MS} WHERE status = 'pending';
            UPDATE turns SET due_at = {FAR_OFF_MS} WHERE waiting_on IS NOT NULL;
            UPDATE rule_runs SET due_at = {FAR_OFF_MS} WHERE waiting_on IS NOT NULL;
        """)
