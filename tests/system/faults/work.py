"""What goes on in the workspace while the faults strike. Each function is one round of a loop."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from faults.client import Client, unique
from faults.history import Reading, Revocation
from stage.model import Request
from stage.script import Answer, Call, Reply
from stage.thread import handover_pair
from stage.tracker import Heard

STARTED = "signal.thread.child_started"
CLOSE = "tracker__close_issue"


def rules(clock_thread_id: str) -> list[dict]:
    alarm = {
        "name": "alarm",
        "when": {
            "on": "chat",
            "if": 'entry.payload.text.startsWith("outage")',
            "throttle": {"max": 1000, "per": "1s"},
        },
        "allow": {"turns": True},
        "steps": [
            {"do": "notice", "text": "noted {{ entry.id }}"},
            {"do": "sleep", "for": "1s"},
            {"do": "message", "to": "scribe", "text": "look into {{ entry.id }}"},
        ],
    }
    clock = {
        "name": "clock",
        "when": {"schedule": "*/2 * * * * *"},
        "allow": {"threads": [clock_thread_id]},
        "steps": [{"do": "notice", "thread": clock_thread_id, "text": "tick {{ schedule.due }}"}],
    }
    return [alarm, clock]


def think(request: Request) -> Reply:
    """The hosted bot's model: one write and then an answer, slowly enough to be caught midway."""
    time.sleep(0.3)
    if CLOSE in request.tools and not request.results:
        return Call(CLOSE, issue=unique("issue"))
    if "create_artifact" in request.tools and not request.results:
        return Call("create_artifact", kind="doc", name=unique("minutes"), content="x")
    return Answer("It is ", "done.")


def track(_: Heard) -> str:
    """The tracker has made the call by now, and is slow enough to be caught before it says so."""
    time.sleep(0.5)
    return "Closed."


def ask_the_clerk(person: Client, thread_id: str) -> None:
    """Decides what waits from earlier rounds, so that a call often waits through a fault."""
    decide_calls(person)
    person.say(thread_id, "@clerk please")


def decide_calls(person: Client) -> None:
    for call in person.send("GET", "calls?status=pending").body["items"]:
        is_approved = person.dice.random() < 0.75
        verb, body = ("approve", {"digest": call["digest"]}) if is_approved else ("reject", {})
        # Someone may have stopped its turn meanwhile.
        person.send("POST", f"calls/{call['id']}/{verb}", body, refusals=[409])


def talk(person: Client, thread_ids: list[str]) -> None:
    thread_id, roll = person.dice.choice(thread_ids), person.dice.random()
    if roll < 0.12:
        person.say(thread_id, "@scribe please")
    elif roll < 0.2:
        person.say(thread_id, "@scout please")
    elif roll < 0.26:
        person.say(thread_id, "outage")
    elif roll < 0.28:
        person.post(f"threads/{thread_id}/stop")
    elif roll < 0.35:
        name = unique("page")
        document = {"kind": "doc", "name": name, "content": "x"}
        person.write("artifacts", document, [("signal.artifact.created", name)])
    else:
        person.say(thread_id, *["hello"] * person.dice.choice([1, 1, 1, 5]))


def answer_requests(bot: Client) -> None:
    for request in bot.send("GET", "requests").body["items"]:
        text = unique("scouted")
        # Someone may have stopped it meanwhile.
        bot.write(f"requests/{request['id']}/reply", {"text": text}, [("chat", text)], [409])


def run_locally(person: Client, parent_id: str) -> None:
    title = unique("local")
    asked = {"kind": "local", "parentThreadId": parent_id, "title": title}
    run = person.write("runs", asked, [(STARTED, title)]).body
    # A repeat is answered with no token, which leaves that run to the reconciler.
    if "token" not in run:
        return
    agent, runner = person.holding(run["token"]), person.holding(run["handoverToken"])
    for _ in range(person.dice.randint(1, 3)):
        agent.say(run["threadId"], "working", kind="pi.assistant", refusals=[401])
        time.sleep(0.3)

    ending = person.dice.choice(["report", "report", "cancel", "silence"])
    if ending == "cancel":
        person.post(f"runs/{run['id']}/cancel")
    if ending != "silence":
        pair = handover_pair(run["threadId"], run["id"])
        for _ in range(2):
            runner.send("POST", f"threads/{parent_id}/entries", pair)


def run_in_a_sandbox(person: Client, parent_id: str) -> None:
    title = unique("sandbox")
    asked = {"kind": "sandbox", "parentThreadId": parent_id, "title": title}
    script = {"environment": "shell", "task": "echo begun; sleep 1; echo ended"}
    person.write("runs", asked | script, [(STARTED, title)])


def host_a_guest(owner: Client, thread_id: str) -> None:
    """Lets a guest read and write in a private thread, and ends that in the middle of both."""
    guest_id = owner.post("bots", name=unique("guest").replace(" ", "-"))["id"]
    grant = owner.post("grants", resourceId=thread_id, principalId=guest_id, level="editor")
    key = owner.post(f"bots/{guest_id}/keys", name="visit")
    if "key" not in key:
        return
    reader, writer = (owner.holding(key["key"], guest_id) for _ in range(2))
    reading, done = Reading(thread_id), threading.Event()

    def write() -> None:
        writer.say(thread_id, "@scribe please", refusals=[401, 403, 404])
        while not done.wait(0.1):
            writer.say(thread_id, "visiting", refusals=[401, 403, 404])

    with ThreadPoolExecutor() as pool:
        visits = [pool.submit(reader.follow, reading, done, "now"), pool.submit(write)]
        try:
            time.sleep(owner.dice.uniform(0.3, 1.5))
            right = [f"keys/{key['id']}", f"grants/{grant['id']}", f"members/{guest_id}"]
            # A repeat finds it gone.
            owner.send("DELETE", owner.dice.choice(right), refusals=[404])
            owner.history.revocations.append(Revocation(guest_id, key["id"], reading))
            owner.say(thread_id, "not for the guest")
            time.sleep(0.5)
        finally:
            done.set()
    for visit in visits:
        visit.result()
