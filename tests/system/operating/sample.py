"""A workspace with one of everything, at rest: nothing in it is due, and nothing expires."""

from contextlib import closing

from stage.member import HTTP, Member, accepted
from stage.model import ScriptedModel
from stage.oauth import OAuthProvider
from stage.receiver import Receiver
from stage.script import Call
from stage.thread import Thread, handover_pair
from stage.tracker import Tracker
from stage.wait import eventually
from stage.workspace import PASSWORD, Workspace

# Addresses in answers then stay the same when the server's port does not.
PUBLIC_URL = ("--public-url", "https://byline.example.com")
SECRET = "the-value-of-a-secret"
WEBHOOK_SECRET = "the-secret-of-a-webhook"
FILE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PRODUCER = {"Producer-Id": "feed", "Producer-Epoch": "0", "Producer-Seq": "0", "Stream-Seq": "a"}
FAR_OFF = "2999-01-01T00:00:00Z"

GUARDRAIL = """
forbid (principal, action == Action::"start_run", resource) when { principal.kind == "bot" };
"""
RELEASE = """
name = "release"
when = { manual = true }
allow = { create_threads = true, destinations = ["chat-ops"] }
steps = [
  { do = "create_thread", title = "Release", key = "release" },
  { do = "approval", text = "Ship it?" },
  { do = "http", destination = "chat-ops", body = "Shipped." },
]
"""
HOOK = """
name = "hook"
when = { webhook = true }
allow = { create_threads = true }
steps = [{ do = "create_thread", title = "Incident {{ webhook.body.number }}" }]
"""
DIGEST = """
name = "digest"
when = { schedule = "0 9 1 1 *", time_zone = "Europe/Oslo" }
steps = [{ do = "edit", artifact = "Runbook", append = "Another year." }]
"""


def furnish(workspace: Workspace, model: ScriptedModel, receiver: Receiver) -> Member:
    """Gives Grace, a member."""
    ada, grace = workspace.ada, workspace.person("grace")
    thread = Thread.create(ada)
    add_people(workspace, grace)
    add_messages(thread, grace)
    add_documents(ada, grace)
    add_bots(workspace, thread, model)
    add_connector(workspace, model)
    add_rules(ada, receiver)
    add_local_run(thread)
    ada.post("forwarding/hosts", hosts=[receiver.host])
    ada.post("forwarding", kind="ntfy", url=f"{receiver.url}/topic", secret="an-ntfy-token")
    receiver.take()
    workspace.come_to_rest(thread)
    return grace


def add_people(workspace: Workspace, grace: Member) -> None:
    ada = workspace.ada
    ada.delete(f"members/{workspace.person('former').id}")
    ada.post("invites", role="viewer", expiresAt=FAR_OFF)
    ada.delete(f"keys/{ada.post('keys', name='revoked')['id']}")
    ada.post("keys", name="reader", scope={"readOnly": True}, expiresAt=FAR_OFF)
    ada.post("guardrails", name="no-bot-runs", policy=GUARDRAIL)
    ada.post("secrets", name="OWN", value=SECRET)
    ada.post("secrets", name="SHARED", value="the-value-of-another", shared=True)
    assert grace.send("GET", "audit").status_code == 403


def add_messages(thread: Thread, grace: Member) -> None:
    ada = thread.member
    first = thread.say("We ship on Friday. Ünïcödé stays, and so does 🎉.")
    thread.by(grace).say("@ada The zeppelin is booked.", replyTo=first["id"])
    thread.say("Hello", attribution={"name": "Jane", "source": "slack", "ts": first["ts"]})
    thread.say("The plan", attachments=[accepted(thread.attach("plan.png", FILE))["id"]])
    ada.post(f"entries/{thread.say('Pasted by mistake')['id']}/redact", reason="A mistake")
    assert produce(thread) == 200
    ada.post("feedback", resourceId=first["id"], rating="up")
    ada.patch(f"{thread.path}/mark", readSeq=first["seq"], pinned=True)

    hiring = Thread.create(ada, "Hiring", private=True, key="hiring")
    hiring.say("Only for two.")
    ada.grant(hiring.id, grace, "viewer")
    ada.post(f"{hiring.path}/resolve")
    Thread.create(grace, "Notes to self", private=True).say("Not for the owner.")


def produce(thread: Thread) -> int:
    """Appends as a producer. The status is 200 the first time, and 204 ever after."""
    url, chat = thread.member.url(f"{thread.path}/stream"), {"type": "chat", "text": "From a feed"}
    return HTTP.post(url, headers=thread.member.headers | PRODUCER, json=chat).status_code


def add_documents(ada: Member, grace: Member) -> None:
    runbook = ada.document("# Runbook\n\nThe port is 8080.\n", "Runbook")
    grace.post(f"artifacts/{runbook}/edits", baseVersion=1, edits=[{"old": "8080", "new": "9090"}])

    def propose(old: str, new: str) -> str:
        edit = {"artifactId": runbook, "baseVersion": 2, "edits": [{"old": old, "new": new}]}
        return grace.post("proposals", rationale="Clearer", **edit)["id"]

    ada.post(f"proposals/{propose('# Runbook', '# Operations')}/accept")
    ada.post(f"proposals/{propose('port', 'harbour')}/reject", reason="No.")
    propose("9090", "7420")
    ada.post("kinds", name="version", schema={"type": "object", "required": ["number"]})
    version = ada.post("artifacts", kind="version", name="Next", content={"number": 1.5})["id"]
    ada.post(f"artifacts/{version}/archive")


def add_bots(workspace: Workspace, thread: Thread, model: ScriptedModel) -> None:
    workspace.add_model(model, inputPrice=3, outputPrice=15)
    workspace.hosted_bot("scribe", instructions="Keep the minutes.", trigger="follow")
    workspace.ada.post("budgets", period="month", tokens=1_000_000)
    model.script(Call("create_artifact", kind="doc", name="Minutes", content="None yet."))
    assert Thread.create(workspace.ada, "Minutes").ask("@scribe begin").status == "completed"

    counter = workspace.outside_bot("counter")
    thread.say("@counter count")
    (request,) = counter.list("requests", wait=20)
    counter.post(f"requests/{request['id']}/reply", text="One.")


def add_connector(workspace: Workspace, model: ScriptedModel) -> None:
    """With a person's tokens, and a call that she has approved for good."""
    ada = workspace.ada
    with closing(OAuthProvider()) as provider, closing(Tracker(provider)) as tracker:
        tracker.add_to(ada)
        tracker.connect(ada, "ada")
        ada.patch("connectors/tracker", policies={"search_issues": "deny"})
        workspace.hosted_bot("clerk", connectors=["tracker"])
        model.script(Call("tracker__close_issue", issue="seven"))
        thread = Thread.create(ada, "Issues")
        asking = thread.say("@clerk close it")
        (call,) = eventually(lambda: ada.list("calls"))
        ada.post(f"calls/{call['id']}/approve", digest=call["digest"], always=True)
        assert (thread.settlement(asking).status, len(tracker.calls)) == ("completed", 1)


def add_rules(ada: Member, receiver: Receiver) -> None:
    ada.post("destinations", name="chat-ops", url=f"{receiver.url}/ops", secret="an-ops-token")
    for source in [RELEASE, HOOK, DIGEST]:
        ada.post("rules", source=source)
    ada.post("rules/digest/pause")
    ada.post("rules/hook/secret", secret=WEBHOOK_SECRET)
    accepted(ada.deliver("hook", WEBHOOK_SECRET, {"number": 1}))
    ada.post("rules/release/runs")
    (approval,) = eventually(lambda: ada.list("approvals", status="pending"))
    ada.post(f"approvals/{approval['id']}/approve", comment="Go.")
    receiver.take()
    for name in ["release", "hook"]:
        eventually(lambda name=name: ada.list(f"rules/{name}/runs")[0]["status"] == "completed")


def add_local_run(thread: Thread) -> None:
    """Over the API, since `byline run` would record this machine's folder."""
    ada = thread.member
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Greet")
    said = {"type": "pi.assistant", "text": "Hello.", "usage": {"input": 12, "output": 3}}
    ada.with_token(run["token"]).post(f"threads/{run['threadId']}/entries", **said)
    pair = handover_pair(run["threadId"], run["id"])
    accepted(ada.with_token(run["handoverToken"]).send("POST", f"{thread.path}/entries", pair))


def check_it_works(ada: Member) -> None:
    """Uses what no read shows: the index, sealed values, a password and a producer's place."""
    thread = Thread.titled(ada, "Launch")
    (hit,) = eventually(lambda: ada.list("search", q="zeppelin"))
    assert hit["threadId"] == thread.id
    assert thread.say(SECRET)["payload"]["text"] == "[secret]"
    assert accepted(ada.deliver("hook", WEBHOOK_SECRET, {"number": 2}))["runId"]
    assert ada.sign_in("grace", PASSWORD).status_code == 201
    assert produce(thread) == 204
    assert ada.node.site.heads()
