"""Every allowlist, and what the table in docs/rules.md says that each comes to."""

import itertools
from dataclasses import dataclass

from rules.installed import ALWAYS, Table

# What each field holds when it is given.
FIELDS = {
    "direct": ["doc"],
    "create_threads": True,
    "turns": True,
    "environments": ["named"],
    "destinations": ["named"],
}
ACTIONS = {
    "direct": ["create_artifact", "edit_artifact"],
    "create_threads": ["create_thread"],
    "turns": ["record"],
    "environments": ["start_run"],
    "destinations": ["send_http"],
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


def every_allowlist() -> list[Allowlist]:
    sizes = range(len(FIELDS) + 1)
    subsets = [given for size in sizes for given in itertools.combinations(FIELDS, size)]
    pairs = enumerate(itertools.product(subsets, REACH))
    return [Allowlist(f"rule{number}", given, threads) for number, (given, threads) in pairs]
