"""One of each thing that a request can name, so that generated requests get past 404."""

from stage import sandbox
from stage.member import HTTP, accepted
from stage.model import ScriptedModel
from stage.thread import Thread
from stage.tracker import Tracker
from stage.wait import eventually
from stage.workspace import Workspace


def furnish(
    workspace: Workspace, model: ScriptedModel, tracker: Tracker, name: str
) -> dict[str, dict]:
    """Gives values by the part of a path before them and by field, and bodies by a path's end."""
    ada, person = workspace.ada, workspace.person(f"{name}-person")
    thread = Thread.create(ada, private=True)
    grant_id = ada.grant(thread.id, person)
    workspace.add_model(model, name)
    workspace.hosted_bot(f"{name}-hosted", name)
    bot_id = workspace.outside_bot(f"{name}-outside").id
    asking = thread.say(f"@{name}-hosted go")
    document_id = ada.document("one\n", name)
    edit = {"artifactId": document_id, "baseVersion": 1, "content": "two\n"}
    sandbox.define(ada, name)
    ada.post("destinations", name=name, url=model.url)
    tracker.add_to(ada, name)
    tracker.connect(ada, "ada", name)
    ada.post("kinds", name=name, schema={"type": "object"})
    rule = f'name = "{name}"\n[when]\nmanual = true\n[[steps]]\ndo = "approval"\ntext = "Go?"\n'
    ada.post("rules", source=rule)
    rule_run = ada.post(f"rules/{name}/runs", threadId=Thread.create(ada).id)
    upload = ada.url(f"{thread.path}/attachments?name=notes.txt")
    guardrail = 'forbid (principal, action == Action::"give_feedback", resource) when { false };'

    in_paths = {
        "workspaces": ada.slug,
        "threads": thread.id,
        "entries": asking["id"],
        "inbox": asking["id"],
        "turns": thread.settlement(asking).turn_id,
        "members": person.id,
        "bots": bot_id,
        "grants": grant_id,
        "artifacts": document_id,
        "proposals": person.post("proposals", **edit)["id"],
        "attachments": accepted(HTTP.post(upload, headers=ada.headers, content=b"x"))["id"],
        "keys": ada.post("keys", name=name)["id"],
        "invites": ada.post("invites", role="member")["id"],
        "secrets": ada.post("secrets", name=name.upper(), value=f"the {name} secret")["id"],
        "budgets": ada.post("budgets", principalId=person.id, period="day", tokens=10**9)["id"],
        "guardrails": ada.post("guardrails", name=name, policy=guardrail)["id"],
        "runs": ada.post("runs", kind="local", parentThreadId=thread.id, title=name)["id"],
        "rule-runs": rule_run["id"],
        "approvals": eventually(lambda: ada.list("approvals"))[-1]["id"],
        "tools": [tool["name"] for tool in ada.list("tools")],
    }
    named = ["models", "environments", "destinations", "connectors", "kinds", "rules"]
    in_paths |= dict.fromkeys(named, name)
    in_fields = {
        "threadId": thread.id,
        "parentThreadId": thread.id,
        "resourceId": [thread.id, document_id],
        "artifactId": document_id,
        "entryId": asking["id"],
        "principalId": [person.id, bot_id],
        "keeperId": person.id,
        "transferTo": ada.id,
        "action": ["open", "post_message", "edit_artifact"],
        "baseVersion": 1,
        "model": name,
        "environment": name,
        "source": rule,
        "policy": guardrail,
        "baseUrl": model.url,
        "url": [model.url, tracker.url],
        "connectors": [[name], []],
        "policies": [{"close_issue": policy} for policy in ["allow", "ask", "deny"]],
    }
    chat = {"type": "chat", "text": f"@{name}-hosted go"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    bodies = {
        "entries": chat,
        "stream": chat,
        "artifacts": {"kind": "doc", "name": "", "content": "one\n"},
        "edits": {"baseVersion": 1, "content": "one\n"},
        "restore": {"version": 1},
        "proposals": edit,
        "connectors": {"name": "", "url": tracker.url},
        "budgets": {"period": "day", "tokens": 10**9},
        "explain": {"principalId": person.id, "action": "open", "resourceId": thread.id},
        "mcp": call | {"params": {"name": "search", "arguments": {"query": "one"}}},
    }
    return {"paths": in_paths, "fields": in_fields, "bodies": bodies}
