"""Furnishes a workspace, and keeps its people, bots, runs and readers at work."""

import random
import threading
import traceback
from collections.abc import Callable
from typing import Any

from faults import work
from faults.client import Client
from faults.history import History, Reading
from stage import sandbox
from stage.member import Member
from stage.model import ScriptedModel
from stage.thread import Thread
from stage.tracker import Tracker
from stage.workspace import Workspace


class Crowd:
    def __init__(
        self, workspace: Workspace, model: ScriptedModel, tracker: Tracker, seed: int
    ) -> None:
        self.history = History()
        self._dice = random.Random(f"work {seed}")
        self._resting, self._gone = threading.Event(), threading.Event()
        self._workers: list[threading.Thread] = []
        self._readers: list[threading.Thread] = []

        ada = self._ada = workspace.ada
        grace, linus = workspace.person("grace"), workspace.person("linus")
        self._grace = grace
        model.otherwise = work.think
        workspace.add_model(model)
        workspace.hosted_bot("scribe")
        self._tracker, tracker.otherwise = tracker, work.track
        tracker.add_to(ada)
        workspace.hosted_bot("clerk", connectors=["tracker"])
        scout = workspace.outside_bot("scout")
        sandbox.define(ada)
        threads = [Thread.create(ada, f"Room {number}").id for number in range(4)]
        private = Thread.create(ada, "Private", private=True).id
        for rule in work.rules(Thread.create(ada, "Clock").id):
            rule = ada.post("rules", **rule)
            self.history.ids[rule["name"]] = rule["principalId"]
        self.history.ids |= {member["name"]: member["id"] for member in ada.list("members")}

        for person in (ada, grace, linus):
            self._repeat(0.3, work.talk, person, threads)
        self._repeat(1, work.ask_the_clerk, grace, threads[2])
        self._repeat(0.5, work.answer_requests, scout)
        self._repeat(1, work.run_locally, grace, threads[0])
        self._repeat(4, work.run_in_a_sandbox, linus, threads[1])
        self._repeat(1, work.host_a_guest, ada, private)
        for reader, thread_id in [(ada, None), (grace, threads[0]), (linus, threads[0])]:
            self._read(reader, Reading(thread_id))

    @property
    def has_done_everything(self) -> bool:
        """Whether the rarer kinds of work have each come up."""
        texts = [write.mark[1] for write in self.history.writes if write.acknowledged]
        said = {text.split()[0] for text in texts}
        has_talked = said >= {"outage", "scouted", "local", "hello"}
        return has_talked and bool(self.history.revocations and self._tracker.calls)

    def rest(self) -> None:
        """Starts nothing more. The readers go on."""
        self._resting.set()
        for worker in self._workers:
            worker.join()
        self._client(self._ada).post("rules/clock/pause")

    def decide_calls(self) -> None:
        """Turns that were under way when the work ended still come to wait."""
        self._attempt(work.decide_calls, self._client(self._grace))

    def close(self) -> None:
        self._resting.set()
        self._gone.set()
        for reader in self._readers:
            reader.join()

    def _client(self, member: Member) -> Client:
        return Client(member, self.history, random.Random(self._dice.random()))

    def _repeat(self, seconds: float, job: Callable[..., None], member: Member, *more: Any) -> None:
        client = self._client(member)

        def loop() -> None:
            while not self._resting.wait(client.dice.uniform(0, 2 * seconds)):
                self._attempt(job, client, *more)

        self._workers.append(start(loop))

    def _read(self, member: Member, reading: Reading) -> None:
        self.history.readings.append(reading)
        self._readers.append(start(self._attempt, self._client(member).follow, reading, self._gone))

    def _attempt(self, job: Callable[..., None], *arguments: Any) -> None:
        try:
            job(*arguments)
        except Exception as error:
            cause = traceback.format_exception_only(error)[-1].strip()
            self.history.surprises.append(f"{job.__name__}: {cause}")


def start(job: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=job, args=arguments, daemon=True)
    thread.start()
    return thread
