"""Reading a list or a stream to its end."""

from typing import Any

from stage.member import Member, accepted
from stage.thread import Entry


def every(member: Member, path: str, limit: int = 1000, **query: Any) -> list[Any]:
    """All the items of a list, each page of which but the last has to be full."""
    items: list[Any] = []
    while True:
        page = member.get(path, limit=limit, **query)
        items += page["items"]
        if page["next"] is None:
            return items
        assert len(page["items"]) == limit, f"a short page of {path} with {query}"
        query["after"] = page["next"]


def caught_up(member: Member, path: str = "stream", offset: str = "-1") -> list[Entry]:
    entries: list[Entry] = []
    while True:
        response = member.send("GET", path, offset=offset)
        entries += accepted(response)
        if "Stream-Up-To-Date" in response.headers:
            return entries
        offset = response.headers["Stream-Next-Offset"]


def end_of(member: Member, path: str = "stream") -> str:
    """The offset at which a stream now ends."""
    return member.send("HEAD", path).headers["Stream-Next-Offset"]
