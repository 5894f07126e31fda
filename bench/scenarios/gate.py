"""Whether a decision, or giving a grant, takes longer in a workspace with many members and grants.

`access/explain` reads the facts and asks the gate each time. Other routes remember the answer.
"""

import json
import random
from collections.abc import Iterable
from functools import partial

import bulk
import report
import servers
import wire
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from workspace import Workspace

Grant = dict[str, str]


def run(settings: Settings) -> None:
    members, grants = settings.size(10_000, quick=40), settings.size(100_000, quick=200)
    with servers.byline(settings) as large, servers.byline(settings) as small:
        many, few = _fill(large, members, grants), _fill(small, 10, 10)
        for work, measure in (("deciding", _decide), ("granting", _grant)):
            with_many, with_few = in_turns(
                settings,
                partial(measure, large, many, settings),
                partial(measure, small, few, settings),
            )
            report.compare(
                Series(f"{work}: {members:,} members, {grants:,} grants", "ms", with_many),
                Series(f"{work}: 10 members, 10 grants", "ms", with_few),
                AtMost(2),
            )


def _fill(workspace: Workspace, members: int, grants: int) -> list[Grant]:
    """The members are outside bots, which have roles as people do and need no password hashed."""
    member_ids = _create(workspace, "bots", ({"name": f"member-{n}"} for n in range(members)))
    private = {"title": "Private", "private": True}
    thread_ids = _create(workspace, "threads", [private] * (grants // members))
    given = [
        {"resourceId": thread_id, "principalId": member_id}
        for thread_id in thread_ids
        for member_id in member_ids
    ]
    _create(workspace, "grants", (grant | {"level": "editor"} for grant in given))
    workspace.catch_up()
    return given


def _create(workspace: Workspace, path: str, bodies: Iterable[object]) -> list[str]:
    return bulk.create(workspace.posting(path, body) for body in bodies)


def _decide(workspace: Workspace, grants: list[Grant], settings: Settings) -> float:
    explain = workspace.api.at("access/explain")
    with explain.connect() as connection:

        def decide() -> float:
            question = json.dumps(random.choice(grants) | {"action": "post_message"})
            answer = wire.exchange(connection, "POST", explain, question.encode())
            if not json.loads(answer.body)["allowed"]:
                raise BenchError(f"a grantee was refused: {answer.body.decode()}")
            return answer.milliseconds

        return median_of(settings.size(1000, quick=10), decide)


def _grant(workspace: Workspace, grants: list[Grant], settings: Settings) -> float:
    """Each is revoked and given again, so that its thread gains a reader."""

    def give() -> float:
        grant = random.choice(grants) | {"level": "editor"}
        held = workspace.post("grants", grant)
        wire.call("DELETE", workspace.api.at(f"grants/{held['id']}"))
        return workspace.posting("grants", grant).call().milliseconds

    return median_of(settings.size(200, quick=5), give)
