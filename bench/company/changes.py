"""Changes of access that do not concern the measured member.

Each function sets one up, and gives the request that makes it.
"""

import json
from collections.abc import Callable

from company.folders import Company
from wire import Request

Change = Callable[[Company], Request]
PRIVATE_THREAD = {"title": "Private", "private": True}


def private_thread(company: Company) -> Request:
    return company.client(company.landmarks.colleague).posting("threads", PRIVATE_THREAD)


def resolved_thread(company: Company) -> Request:
    colleague = company.client(company.landmarks.colleague)
    return colleague.posting(f"threads/{colleague.new_thread().id}/resolve", {})


def rejected_proposal(company: Company) -> Request:
    draft = {"kind": "doc", "name": "Draft", "content": "Ship on Friday.\n"}
    proposal = company.client(company.landmarks.affected).post("proposals", draft)
    colleague = company.client(company.landmarks.colleague)
    return colleague.posting(f"proposals/{proposal['id']}/reject", {})


def grant(company: Company) -> Request:
    colleague = company.client(company.landmarks.colleague)
    thread_id = colleague.post("threads", PRIVATE_THREAD)["id"]
    given = {"resourceId": thread_id, "principalId": company.landmarks.affected.id}
    return colleague.posting("grants", given | {"level": "editor"})


def role(company: Company) -> Request:
    """A promotion and a demotion, in turn."""
    path = f"members/{company.landmarks.affected.id}"
    is_admin = json.loads(company.workspace.get(path).body)["role"] == "admin"
    change = {"role": "member" if is_admin else "admin"}
    return Request("PATCH", company.workspace.api.at(path), json.dumps(change).encode())


CHANGES: dict[str, Change] = {
    "private": private_thread,
    "resolve": resolved_thread,
    "reject": rejected_proposal,
    "grant": grant,
    "role": role,
}
