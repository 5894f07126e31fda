"""What the clients were told during a round, and what the database held after it."""

from collections import Counter
from dataclasses import dataclass, field

from stage.thread import Entry, kind

# What tells one write from every other: its kind, and a text that is used only once.
Mark = tuple[str, str]


def mark_of(entry: Entry) -> Mark:
    payload = entry["payload"]
    return kind(entry), payload.get("text") or payload.get("name") or payload.get("title") or ""


@dataclass
class Write:
    mark: Mark
    author_id: str
    # With neither, an attempt went unanswered, so it may or may not have landed.
    acknowledged: bool = False
    refused: bool = False
    # Where the answer held the entry.
    entry: Entry | None = None


@dataclass
class Reading:
    """All that one reader was sent, over any number of connections."""

    # None for the whole workspace.
    thread_id: str | None
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Revocation:
    """An acknowledged end of a guest's only right."""

    guest_id: str
    key_id: str
    reading: Reading


@dataclass
class History:
    # The ids of the members that the round began with, by name.
    ids: dict[str, str] = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    revocations: list[Revocation] = field(default_factory=list)
    # What each call that the tracker carried out was about, which is said only once.
    carried_out: list[str] = field(default_factory=list)
    # The requests that were sent again, by what had become of them.
    retries: Counter[str] = field(default_factory=Counter)
    # Answers that no fault excuses, and servers that ended by themselves.
    surprises: list[str] = field(default_factory=list)
    log: list[Entry] = field(default_factory=list)
    # What `byline admin verify` said, if it failed.
    broken_chain: str | None = None
