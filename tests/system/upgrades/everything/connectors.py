"""Connectors of both kinds, and calls that are decided, lost or still waiting."""

from connectors.calls import Turn
from stage.responses import responses
from stage.script import Answer, Call, Cut, Frames
from stage.thread import Thread
from stage.tracker import tool
from upgrades.everything.scene import Scene

CLOSE = Call("desk__close_issue", issue="eight")
SEARCH = Call("desk__search_issues", query="zeppelin")
LOOK_UP = Call("wiki__search_issues", query="zeppelin")
SECRET_HEADER = "X-Api-Key"
THOUGHT = "a-thought-that-only-the-model-reads"


def add(scene: Scene) -> None:
    add_shared(scene)
    add_personal(scene)
    scene.workspace.hosted_bot("agent", "thinker", connectors=["desk", "wiki"])
    add_decided_calls(scene)
    add_lost_accounts(scene)


def add_shared(scene: Scene) -> None:
    """Its server has changed one tool since an admin looked, and added another."""
    ada, desk = scene.ada, scene.desk
    desk.secret, desk.header = "the-secret-of-a-connector", SECRET_HEADER
    desk.tools["label_issue"] = tool("Labels an issue.", "issue")
    desk.add_to(ada, "desk", timeoutSeconds=45)
    ada.patch("connectors/desk", policies={"search_issues": "allow", "label_issue": "allow"})
    desk.tools["label_issue"] = tool("Labels an issue, and tells everyone.", "issue")
    desk.tools["open_issue"] = tool("Opens an issue.", "title")
    ada.post("connectors/desk/test")
    desk.add_to(ada, "retired")
    ada.delete("connectors/retired")


def add_personal(scene: Scene) -> None:
    wiki = scene.wiki
    # So a later build has to renew the token, whatever the date.
    wiki.provider.life_seconds = 1
    wiki.add_to(scene.ada, "wiki")
    wiki.connect(scene.ada, "ada", "wiki")
    wiki.connect(scene.grace, "grace", "wiki")
    scene.ada.patch("connectors/wiki", policies={"search_issues": "allow"})


def ask(scene: Scene, thread: Thread, call: Call | Frames) -> Turn:
    scene.model.script(call)
    return Turn(thread, thread.say("@agent go"))


def add_decided_calls(scene: Scene) -> None:
    ada = scene.ada
    thread = Thread.create(ada, "Desk")
    turn = ask(scene, thread, CLOSE)
    ada.post(f"calls/{turn.waiting()['id']}/reject", reason="Not that one.")
    turn.end()

    turn = ask(scene, thread, CLOSE)
    call = turn.waiting()
    turn.approve(call, always=True).end()
    ada.delete(f"calls/{call['id']}/always")

    scene.desk.script(Cut())
    ask(scene, thread, SEARCH).end()


def add_lost_accounts(scene: Scene) -> None:
    """The service has revoked Grace's token, and Linus never had one."""
    scene.wiki.provider.revoke("grace")
    thread = Thread.create(scene.grace, "Wiki")
    ask(scene, thread, LOOK_UP).approve().end()
    ask(scene, thread.by(scene.linus), LOOK_UP).end()


def add_waiting_call(scene: Scene) -> None:
    """Its turn is open, and so has the model's reasoning."""
    reasoning = {"id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": THOUGHT}
    frames = Frames(*responses(Answer(CLOSE), reasoning))
    assert ask(scene, Thread.create(scene.ada, "Waiting"), frames).waiting()
