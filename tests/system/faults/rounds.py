"""One round: start the work, strike, let it all settle, and gather the evidence."""

import json
import pickle
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from faults import checks
from faults.crowd import Crowd
from faults.history import History
from faults.stages import OneNodeOnSqlite, Stage, ThreeNodesOnPostgres
from stage.model import ScriptedModel
from stage.tracker import Tracker
from stage.workspace import Workspace

STAGES = {"postgres": ThreeNodesOnPostgres, "sqlite": OneNodeOnSqlite}
WRITES_BETWEEN_FAULTS = 15
# Work that is unfinished after this long with no new entry is stuck. Every lease is shorter.
QUIET_SECONDS = 40


def play(database: str, seed: int, faults: int, folder: Path) -> History:
    dice = random.Random(f"faults {seed}")
    with ExitStack() as stack:
        stage = STAGES[database](dice, folder, stack)
        model = stack.enter_context(closing(ScriptedModel()))
        tracker = stack.enter_context(closing(Tracker(streams=True, keeps_sessions=True)))
        workspace = Workspace(stage.site.nodes[0], "faults")
        crowd = stack.enter_context(closing(Crowd(workspace, model, tracker, seed)))
        history = crowd.history
        await_work(history)
        for number, fault in enumerate(islice(shuffled(stage), faults), 1):
            print(f"  {time.strftime('%T', time.gmtime())} {number:>4} {describe(fault)}")
            fault()
            time.sleep(dice.uniform(0, 1.5))
            await_work(history)
            model.requests.clear()
            revive(stage, history)
        wait_until(lambda: crowd.has_done_everything)
        crowd.rest()
        settle(stage, crowd)
        history.carried_out = [call.arguments["issue"] for call in tracker.calls]
        revive(stage, history)
        verifying = stage.site.run("admin", "verify")
        if verifying.returncode != 0:
            history.broken_chain = f"byline admin verify: {verifying.stdout}{verifying.stderr}"
    (folder / "entries.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in history.log))
    (folder / "history.pickle").write_bytes(pickle.dumps(history))
    return history


def describe(fault: Callable[[], None]) -> str:
    return fault.__name__.replace("_", " ")


def shuffled(stage: Stage) -> Iterator[Callable[[], None]]:
    """Deals faults as from a deck, so that even a short round has one of each kind."""
    while True:
        yield from stage.dice.sample(stage.faults, len(stage.faults))


def wait_until(holds: Callable[[], bool]) -> None:
    """If it never does, the checks say why."""
    deadline = time.monotonic() + QUIET_SECONDS
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.1)


def await_work(history: History) -> None:
    """So that each fault strikes servers that are at work, however slow the machine is."""
    enough = len(history.writes) + WRITES_BETWEEN_FAULTS
    wait_until(lambda: len(history.writes) >= enough)


def revive(stage: Stage, history: History) -> None:
    for node in stage.site.nodes:
        if (code := node.process.poll()) is not None:
            history.surprises.append(f"the server of {node.log.name} ended by itself, with {code}")
            node.restart()


def settle(stage: Stage, crowd: Crowd) -> None:
    """Waits until the log stands still with nothing left undone, or for too long with something."""
    history, grew_at = crowd.history, time.monotonic()
    while time.monotonic() - grew_at < QUIET_SECONDS:
        crowd.decide_calls()
        time.sleep(2)
        before, history.log = history.log, stage.log()
        if len(history.log) > len(before):
            grew_at = time.monotonic()
        elif not any(any(check(history)) for check in checks.OF_PROGRESS):
            return
