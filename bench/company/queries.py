"""What a member and an admin ask of a company's workspace, as the pages ask it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import tabs
from client import Client
from company import words
from company.folders import Company
from settings import BenchError

# It asks once, and gives the milliseconds.
Query = Callable[[Company], float]


@dataclass(frozen=True)
class Search:
    """Here and in `Audit`, `{at.name}` in the filters stands for one of the landmarks."""

    text: str
    filters: str = ""
    finds: bool = True

    def __call__(self, company: Company) -> float:
        path = tabs.search(self.text) + self.filters.format(at=company.landmarks)
        return _list(company.client(company.landmarks.member), path, finds=self.finds)


@dataclass(frozen=True)
class Audit:
    filters: str
    finds: bool = True

    def __call__(self, company: Company) -> float:
        path = f"audit?limit=50&{self.filters.format(at=company.landmarks)}"
        return _list(company.client(company.landmarks.admin), path, finds=self.finds)


def _open_app(company: Company) -> float:
    return tabs.open_app(company.client(company.landmarks.member))


def _inbox(company: Company) -> float:
    return _list(company.client(company.landmarks.member), tabs.INBOX, finds=True)


def _list(client: Client, path: str, *, finds: bool) -> float:
    answer = client.get(path)
    found = len(json.loads(answer.body)["items"])
    if bool(found) != finds:
        raise BenchError(f"{path} found {found} items, instead of {'some' if finds else 'none'}")
    return answer.milliseconds


QUERIES: dict[str, Query] = {
    "open-app": _open_app,
    "inbox": _inbox,
    "search-common": Search(words.COMMON),
    "search-rare": Search(words.RARE),
    "search-prefix": Search(words.PREFIX),
    "search-two-words": Search(words.PAIR),
    "search-hidden": Search(words.HIDDEN, finds=False),
    "search-since": Search(words.COMMON, "&since={at.just_now}"),
    "search-until": Search(words.COMMON, "&until={at.long_ago}"),
    "search-no-match": Search(words.ABSENT, finds=False),
    "audit-principal": Audit("principalId={at.member.id}"),
    "audit-old-thread": Audit("resourceId={at.old_thread_id}"),
    "audit-rare-action": Audit("action=manage_models"),
    "audit-absent-action": Audit("action=take_over", finds=False),
    "audit-since": Audit("since={at.just_now}"),
    "audit-until": Audit("until={at.long_ago}"),
    "audit-refused": Audit("outcome=refused"),
    # Alone, each of the two filters matches more in a larger company.
    "audit-no-match": Audit("principalId={at.owner_id}&action=post_message", finds=False),
}
