"""Over-limit bodies, slow callers and floods, under a memory cap and beside a caller who is served.

A refusal is quick if it comes before the body has been sent, so no test here reads a clock.
"""

import itertools
import json
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from bad_input import wire

pytestmark = [pytest.mark.usefixtures("bystander"), pytest.mark.timeout(300)]

MIB = 2**20
LARGEST = 32 * MIB


def at_once(times, job):
    with ThreadPoolExecutor(min(times, 32)) as pool:
        return Counter(pool.map(lambda _: job(), range(times)))


def chats(count, size):
    return json.dumps([{"type": "chat", "text": "x" * size}] * count).encode()


def test_a_request_that_cannot_be_taken_is_refused_from_its_head(ada, thread):
    stranger = ada.with_token("byl_unknown")
    for member, path, length, refusal in [
        (ada, f"{thread.path}/entries", LARGEST + 1, 413),
        (ada, f"{thread.path}/stream", LARGEST + 1, 413),
        (ada, "mcp", LARGEST + 1, 413),
        (ada, f"{thread.path}/attachments?name=a", 8 * MIB + 1, 413),
        (ada, "artifacts", 2**62, 413),
        (stranger, f"{thread.path}/entries", MIB, 401),
        (stranger, "join", MIB, 413),
        (stranger, "session", MIB, 413),
        (stranger, "rules/any/webhook", 25 * MIB + 1, 413),
        (ada.with_token("x" * 200_000), "threads", 0, 431),
    ]:
        with wire.connect(member) as connection:
            wire.send(connection, [wire.head(member, "POST", path, length)])
            assert wire.status(connection) == refusal, path


def test_endless_bodies_are_cut_off(ada, thread):
    chunk = b"%x\r\n%b\r\n" % (MIB, b" " * MIB)

    def pour():
        with wire.connect(ada) as connection:
            head = wire.head(ada, "POST", f"{thread.path}/entries", None)
            sent = wire.send(connection, [head, *[chunk] * 200])
            # The sockets' buffers take some more than the server reads.
            assert sent < 3 * LARGEST
            return wire.status(connection)

    assert at_once(32, pour).keys() <= {413, 429}


BODIES = {
    "one long text": lambda: chats(1, 31 * MIB),
    "many small values": lambda: b"[" + b"0," * (15 * MIB) + b"0]",
    "many small objects": lambda: b"[" + b'{"a":0},' * 450_000 + b"0]",
    "deep nesting": lambda: b"[" * (31 * MIB),
}


@pytest.mark.parametrize("route", ["entries", "mcp"])
@pytest.mark.parametrize("shape", BODIES)
def test_bodies_that_are_costly_to_parse_are_refused(ada, thread, shape, route):
    path, body = "mcp" if route == "mcp" else f"{thread.path}/entries", BODIES[shape]()

    answers = at_once(6, lambda: wire.post(ada, path, body))

    assert answers.keys() <= {400, 413, 415, 429}
    assert wire.post(ada, path, body) in {400, 413, 415}


@pytest.mark.both_databases
def test_the_largest_batches_take_turns_and_none_is_half_stored(ada, thread):
    path, body = f"{thread.path}/entries", chats(31, MIB - 100)
    before = thread.say("before")

    answers = at_once(5, lambda: wire.post(ada, path, body))
    answers[wire.post(ada, path, body)] += 1

    assert 201 in answers
    assert answers.keys() <= {201, 429}
    stored, page = 0, {"next": before["seq"]}
    while page["next"]:
        page = ada.get(path, after=page["next"])
        stored += len(page["items"])
    assert stored == 31 * answers[201]


def test_slow_senders_are_given_up_on(ada, thread):
    head = wire.head(ada, "POST", f"{thread.path}/entries", LARGEST)
    starts = {
        "silent": (500, b""),
        "dripping a head": (500, head[:-2] + b"X-Slow: "),
        "dripping a body": (500, head),
        "stalled in a large body": (20, head + b" " * (30 * MIB)),
    }
    with ExitStack() as stack:
        senders = []
        for how, (count, start) in starts.items():
            for _ in range(count):
                senders.append((how, connection := stack.enter_context(wire.connect(ada))))
                wire.send(connection, [start])

        while dripping := [
            connection
            for how, connection in senders
            if how.startswith("dripping") and not wire.has_answer(connection)
        ]:
            for connection in dripping:
                wire.send(connection, [b" "])
            time.sleep(1)

        ends = {(how, wire.status(connection)) for how, connection in senders}
    assert ends - {("stalled in a large body", 429)} == {
        ("silent", None),
        ("dripping a head", None),
        ("dripping a body", 408),
        ("stalled in a large body", 408),
    }
    # The room that they held is free again.
    assert wire.post(ada, f"{thread.path}/entries", chats(8, MIB - 100)) == 201


@pytest.mark.parametrize("what", ["page", "stream", "artifact"])
def test_callers_who_ask_for_much_and_read_none_of_it_hold_little(ada, thread, what):
    assert wire.post(ada, f"{thread.path}/entries", chats(12, MIB - 100)) == 201
    path = {
        "page": lambda: f"{thread.path}/entries",
        "stream": lambda: f"{thread.path}/stream?offset=-1&live=sse",
        "artifact": lambda: f"artifacts/{ada.document('x' * 7 * MIB)}",
    }[what]()

    with ExitStack() as stack:
        connections = [stack.enter_context(wire.connect(ada)) for _ in range(150)]
        for connection in connections:
            # A debug build prepares all these answers together, so even the first can be long.
            connection.settimeout(240)
            wire.send(connection, [wire.head(ada, "GET", path)])
        answers = set(map(wire.status, connections))

    assert {200} <= answers <= {200, 429}


@pytest.mark.own_server("--rate-limit", "20")
def test_a_flood_from_one_credential_is_throttled(ada, thread):
    answers = at_once(500, lambda: wire.post(ada, f"{thread.path}/entries", chats(1, 256)))

    assert answers.keys() == {201, 429}


def test_floods_from_strangers_are_turned_away(ada, thread):
    names = itertools.count()

    def guess_a_key():
        return wire.post(ada.with_token(f"byl_{secrets.token_hex(20)}"), "threads", b"{}")

    def guess_a_password():
        guess = {"name": f"person{next(names)}", "password": "not the password"}
        return wire.post(ada, "session", json.dumps(guess).encode())

    assert at_once(500, guess_a_key).keys() == {401}
    assert at_once(80, guess_a_password).keys() == {401, 429}
