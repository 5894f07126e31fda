"""All that one member can fetch, without what differs between any two workspaces."""

import json
import re
from pathlib import Path
from typing import Any

from stage.member import Member

# Ids, times, ports, and the places in the log that stand for times.
INCIDENTAL = [
    (re.compile(r"\b([a-z]{3})\\?_[0-9a-f]{32}"), r"\1"),
    (re.compile(r"call_[0-9a-f]{12}"), "call"),
    (re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?(\.\d+)?Z?)?"), "time"),
    (re.compile(r"\b[A-Z][a-z]+day time"), "time"),
    (re.compile(r"127\.0\.0\.1:\d+"), "host"),
    (re.compile(r'(\\*"(?:seq|\w+Seq|next)\\*": ?\\*"?)[\w.:-]+'), r"\g<1>0"),
    # A call's digest covers the ids in its arguments, and a revision's a random salt.
    (re.compile(r'("digest": ?")[0-9a-f]+'), r"\1"),
]

# Each list, and what is read of each of its items.
LISTS = {
    "threads": [
        "threads/{id}/entries",
        "threads/{id}/messages",
        "threads/{id}/stream",
        "threads/{id}/turns",
    ],
    "artifacts": ["artifacts/{id}", "artifacts/{id}/revisions", "artifacts/{id}/blame"],
    "proposals": ["proposals/{id}"],
    "rules": ["rules/{name}", "rules/{name}/runs", "rules/{name}/dropped"],
    "runs": ["runs/{id}"],
    "calls": ["calls/{id}"],
    "connectors": ["connectors/{name}"],
}
OTHERS = (
    "activity approvals audit bots environments groups inbox marks members secrets stream tools"
)


def blanked(text: str) -> str:
    for pattern, blank in INCIDENTAL:
        text = pattern.sub(blank, text)
    return text


def view(member: Member, guesses: list[str], folder: Path) -> dict[str, list[str]]:
    """Lines, by where they were found. They are sorted, since a run writes beside its parent.

    `guesses` are further paths to try.
    """
    found: dict[str, list[Any]] = {}

    def read(path: str) -> list[Any]:
        items = fetch(member, path)
        found.setdefault(blanked(path), []).extend(items)
        return items

    for path in [*OTHERS.split(), *guesses]:
        read(path)
    for path, templates in LISTS.items():
        for item in read(path):
            for template in templates:
                read(template.format(**item))
    for entry in found["stream"]:
        if entry["payload"]["type"] == "signal.dispatch.completed":
            read(f"entries/{entry['id']}/why")
            read(f"turns/{entry['payload']['turnId']}/calls")
        if entry["payload"]["type"] == "signal.message.edited":
            read(f"entries/{entry['resourceId']}/versions")
    found["audit"] = [one for item in found["audit"] for one in unmerged(item)]
    member.printed("export", str(folder))
    files = [path for path in folder.rglob("*") if path.is_file()]
    found["export"] = [str(path.relative_to(folder)) for path in files]
    for path in files:
        found["export"] += as_text(path.read_bytes()).replace(str(folder), "").splitlines()
    return {path: sorted(map(as_line, items)) for path, items in found.items()}


def unmerged(item: dict[str, Any]) -> list[dict[str, Any]]:
    """A refusal's repeats are merged within the hour, and an hour may end at any point."""
    return [item | {"count": 1}] * item.get("count", 1)


def as_text(content: bytes) -> str:
    return content.decode(errors="backslashreplace")


def as_line(item: Any) -> str:
    return blanked(item if isinstance(item, str) else json.dumps(item))


def fetch(member: Member, path: str) -> list[Any]:
    """The items of every page of a list or a stream, or else the one answer, refusals too."""
    path, _, query = path.partition("?q=")
    items, more = [], {"q": query} if query else {}
    while True:
        response = member.send("GET", path, **more)
        if "json" not in response.headers["content-type"]:
            return [as_text(response.content)]
        body = response.json()
        if isinstance(body, list):
            items, more = items + body, {"offset": response.headers["stream-next-offset"]}
            if "stream-up-to-date" in response.headers:
                return items
        elif "items" not in body:
            return [body]
        else:
            items, more = items + body["items"], more | {"after": body["next"]}
            if body["next"] is None:
                return items
