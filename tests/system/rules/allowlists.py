"""A few allowlists, and what the table in docs/rules.md says that each comes to."""

from dataclasses import dataclass

from rules.installed import ALWAYS, Table

# What each field holds when it is given.
FIELDS = {
    "direct": ["doc"],
    "create_threads": True,
    "turns": True,
    "environments": ["named"],
    "destinations": ["named"],
    "connectors": ["named"],
}
ACTIONS = {
    "direct": ["create_artifact", "edit_artifact"],
    "create_threads": ["create_thread"],
    "turns": ["record"],
    "environments": ["start_run"],
    "destinations": ["send_http"],
    "connectors": ["use_connector"],
}
# The open threads that each form of `threads` lets a rule post in.
REACH = {"chain": ["cause"], "listed": ["listed"], "any": ["cause", "listed", "other"]}


@dataclass(frozen=True)
class Allowlist:
    name: str
    given: tuple[str, ...]
    threads: str

    @property
    def table(self) -> Table:
        threads = [f"{self.name} listed"] if self.threads == "listed" else self.threads
        return {field: FIELDS[field] for field in self.given} | {"threads": threads}

    @property
    def actions(self) -> set[str]:
        return {*ALWAYS, *(action for field in self.given for action in ACTIONS[field])}

    @property
    def reach(self) -> list[str]:
        return REACH[self.threads]


# No two fields are given in just the same ones, so none can be mistaken for another.
ALLOWLISTS = [
    Allowlist("nothing", (), "chain"),
    Allowlist("everything", tuple(FIELDS), "any"),
    Allowlist("host", ("turns", "create_threads", "connectors"), "listed"),
    Allowlist("editor", ("turns", "direct", "destinations"), "chain"),
    Allowlist("builder", ("create_threads", "environments", "destinations"), "listed"),
]
