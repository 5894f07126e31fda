"""All that an owner can read of a workspace, so that two copies of it can be compared."""

from typing import Any

from stage.member import HTTP, Member

# Each list, and what is read of each of its items.
LISTS = {
    "threads": [
        "threads/{id}/entries",
        "threads/{id}/messages",
        "threads/{id}/stream",
        "threads/{id}/turns",
        "grants?resourceId={id}",
    ],
    "artifacts?archived=true": ["artifacts/{id}"],
    "artifacts": ["artifacts/{id}", "artifacts/{id}/revisions", "artifacts/{id}/blame"],
    "connectors": ["connectors/{name}"],
    "proposals": ["proposals/{id}"],
    "rules": ["rules/{name}", "rules/{name}/versions", "rules/{name}/runs"],
}
OTHERS = """
    activity approvals audit?limit=1000 bots budgets calls destinations environments forwarding
    groups guardrails inbox invites keys kinds marks members models runs secrets usage
"""


def survey(owner: Member) -> dict[str, Any]:
    """Each path, with what it answers."""
    answers = {path: read(owner, path) for path in [*LISTS, *OTHERS.split()]}
    for path, templates in LISTS.items():
        for item in answers[path]["items"]:
            paths = [template.format(**item) for template in templates]
            answers |= {path: read(owner, path) for path in paths}
    for thread in answers["threads"]["items"]:
        for entry in answers[f"threads/{thread['id']}/entries"]["items"]:
            answers |= {path: read(owner, path) for path in named_by(entry)}
    members, activity = answers["members"]["items"], answers["activity"]["items"]
    paths = [f"members/{member['id']}/picture" for member in members if "picture" in member]
    # Only whoever a turn acted for reads its calls.
    turns = [one for one in activity if (one["kind"], one["principalId"]) == ("turn", owner.id)]
    paths += [f"turns/{turn['id']}/calls" for turn in turns]
    return answers | {path: read(owner, path) for path in paths}


def named_by(entry: dict[str, Any]) -> list[str]:
    payload = entry["payload"]
    match payload["type"]:
        case "signal.attachment.added":
            return [f"attachments/{payload['attachmentId']}{end}" for end in ["", "/content"]]
        case "signal.run.patched":
            return [f"runs/{payload['runId']}/patch"]
        case "signal.message.edited":
            return [f"entries/{entry['resourceId']}/versions"]
    return []


def read(owner: Member, path: str) -> Any:
    response = HTTP.get(owner.url(path), headers=owner.headers)
    assert response.is_success, f"{path}: {response.text}"
    if offset := response.headers.get("stream-next-offset"):
        return {"offset": offset, "ids": [entry["id"] for entry in response.json()]}
    if response.headers["content-type"] != "application/json":
        return response.content.hex()
    return response.json()
