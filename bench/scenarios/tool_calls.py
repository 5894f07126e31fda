"""What a turn's tool call costs, in the open and among many grantees, against an earlier build."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import model
import prose
import report
import servers
import streams
import wire
from client import Thread
from idempotency import keyed
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from workspace import BOT, Workspace

CALLS = 32
DOCUMENTS = 20
# A search first waits for the index, which would hide every other cost.
TOOLS = ["read_artifact", "list_artifacts", "list_threads", "edit_artifact"]
MENTION = prose.chat(f"@{BOT} look it up")


@dataclass(frozen=True)
class Place:
    """A thread, and documents that have its readers and grants of their own."""

    workspace: Workspace
    stand_in: model.Model
    thread: Thread
    document_ids: list[str]


def run(settings: Settings) -> None:
    builds = {"now": settings}
    if settings.before:
        builds["before"] = replace(settings, byline=settings.before)
    else:
        print("  give --before for the ratios")
    for grantees in [0, settings.size(200, quick=3)]:
        print(f"  a private thread of {grantees}" if grantees else "  an open thread")
        with ExitStack() as serving:
            places = [_furnish(serving, build, grantees) for build in builds.values()]
            for tool in TOOLS:
                times = settings.size(5, quick=1)
                rounds = [partial(median_of, times, partial(_call, at, tool)) for at in places]
                names = [f"{tool}, {name}" for name in builds]
                now, *before = map(Series, names, ["ms"] * 2, in_turns(settings, *rounds))
                if before:
                    report.compare(now, before[0], AtMost(1.25))
                else:
                    report.show(now)


def _furnish(serving: ExitStack, settings: Settings, grantees: int) -> Place:
    stand_in = serving.enter_context(model.serving())
    workspace = serving.enter_context(servers.byline(settings))
    # With this window, no turn stops to summarize.
    workspace.add_bot(stand_in.url, contextTokens=2_000_000)
    thread_id = workspace.post("threads", {"title": "Work", "private": grantees > 0})["id"]
    for number in range(grantees):
        member_id = workspace.post("bots", {"name": f"member-{number}"})["id"]
        grant = {"resourceId": thread_id, "principalId": member_id, "level": "editor"}
        workspace.post("grants", grant)
    document = {"kind": "doc", "content": "The port is 8080.\n", "threadId": thread_id}
    made = [workspace.post("artifacts", document | {"name": f"n{n}"}) for n in range(DOCUMENTS)]
    return Place(workspace, stand_in, workspace.thread(thread_id), [it["id"] for it in made])


def _arguments(tool: str, document_id: str) -> dict[str, object]:
    edit = {"artifactId": document_id, "baseVersion": 1, "content": "The port is 9090.\n"}
    by_tool: dict[str, dict[str, object]] = {
        "read_artifact": {"artifactId": document_id},
        "list_artifacts": {},
        "list_threads": {},
        "edit_artifact": dict(edit),
    }
    return by_tool[tool]


def _call(place: Place, tool: str) -> float:
    """Milliseconds for each call, between the request that makes them and the one that follows."""
    stand_in, stream = place.stand_in, place.thread.stream
    arguments = [_arguments(tool, place.document_ids[n % DOCUMENTS]) for n in range(CALLS)]
    place.workspace.catch_up()
    stand_in.forget_arrivals()
    stand_in.next_ending = model.calling(tool, arguments)
    acknowledged = wire.call("POST", keyed(stream), MENTION)
    asked_ns, told_ns = stand_in.next_arrival(), stand_in.next_arrival()

    settled = streams.await_answer(stream, acknowledged.headers[streams.NEXT_OFFSET])
    calls = json.loads(place.workspace.get(f"turns/{settled['turnId']}/calls").body)["items"]
    results = [json.loads(call["result"]) for call in calls]
    if len(results) != CALLS or any("error" in it or it.get("items") == [] for it in results):
        raise BenchError(f"{tool} did not do its work: {results[:1]}")
    return (told_ns - asked_ns) / 1e6 / CALLS
