"""A workspace whose log's index has been filed twice, and has some entries since."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from typing import Any

from fairness.paging import end_of
from stage.member import Member, accepted
from stage.site import Node
from stage.thread import Thread, handover_pair
from stage.workspace import Workspace

# The index is filed once it has this many entries, or about this many threads.
BATCH_ENTRIES = 8192
BATCH_THREADS = 1500
WRITERS = 50


class Company:
    """Its members write through any of the nodes."""

    def __init__(self, *nodes: Node) -> None:
        self.nodes = nodes
        self.site = nodes[0].site
        self._random = random.Random(0)
        workspace = Workspace(nodes[0])
        self.ada = ada = workspace.ada
        self.grace = workspace.person("grace")
        self.robot = workspace.outside_bot("robot")
        self.logger = workspace.outside_bot("logger")
        self.launch, self.lunch = Thread.create(ada, "Launch"), Thread.create(ada, "Lunch")
        self.board = Thread.private(ada, self.robot)
        self.hidden: list[Thread] = []
        self.notes = ada.document("0")
        self.logs = Thread.create(ada, "Logs").by(self.logger)
        self.dormant = Thread.create(ada, "Dormant")
        self.first_words = self.dormant.say_together("Hello.", "The password is swordfish.")
        # The offsets that streams had between two rounds, with the time of the next entry.
        self.pauses: list[tuple[str, str]] = []

        self._converse(rounds=4)
        self._log(BATCH_ENTRIES)
        self._converse(rounds=2)
        self.filings = [self.filed()]
        self._stir_many_threads()
        self.filings.append(self.filed())
        self._converse(rounds=2)
        Thread.create(ada, "Empty")

    @property
    def threads(self) -> list[Thread]:
        """Those in which the members take turns."""
        return [self.launch, self.lunch, self.board]

    def filed(self) -> int:
        """The last entry in the filed index."""
        return self.site.count(
            "entries JOIN workspaces USING (workspace) WHERE entries.seq <= filed"
        )

    def _somewhere(self, member: Member) -> Member:
        return member.on(self._random.choice(self.nodes))

    def _converse(self, rounds: int) -> None:
        for _ in range(rounds):
            offset = end_of(self.ada)
            self.pauses.append((offset, self.launch.say("Next item.")["ts"]))
            turns = [(one, who) for one in self.threads for who in [self.ada, self.robot]]
            turns += [(self.launch, self.grace), (self.lunch, self.grace)]
            for thread, member in self._random.sample(turns, len(turns)):
                points = ["A point."] * self._random.randint(1, 30)
                thread.by(self._somewhere(member)).say_together(*points)
            self._do_other_things()

    def _do_other_things(self) -> None:
        """An edit, a run, whose handover acts for someone, and some refusals."""
        grace, notes = self._somewhere(self.grace), f"artifacts/{self.notes}"
        version = grace.get(notes)["version"]
        edit = {"baseVersion": version, "content": str(version), "threadId": self.launch.id}
        grace.post(f"{notes}/edits", **edit)

        run = grace.post("runs", kind="local", parentThreadId=self.launch.id, title="Work")
        runner = grace.with_token(run["handoverToken"])
        pair = handover_pair(run["threadId"], run["id"])
        accepted(runner.send("POST", f"{self.launch.path}/entries", pair))

        # A refusal that repeats another adds no item, so each round has a thread of its own.
        self.hidden.append(Thread.private(self.ada, title="Hidden"))
        chat = {"type": "chat", "text": "Let me in."}
        for thread in [self.hidden[-1], self.board]:
            assert grace.send("POST", f"{thread.path}/entries", chat).status_code == 404
        assert self.robot.send("POST", f"{notes}/edits", edit).status_code == 403

    def _log(self, count: int) -> None:
        lines = [{"type": "pi.output"}] * 512
        for _ in range(count // len(lines)):
            accepted(self._somewhere(self.logger).send("POST", f"{self.logs.path}/entries", lines))
            self.lunch.by(self.grace).say("Noisy, is it not?")

    def _stir_many_threads(self) -> None:
        """Many writers on lasting connections take a quarter of the time that `Member` would."""
        headers = self.logger.headers | {"Content-Type": "application/json"}
        root = f"/api/v1/workspaces/{self.logger.slug}"

        def post(connection: HTTPConnection, path: str, **body: str) -> Any:
            connection.request("POST", f"{root}/{path}", json.dumps(body), headers)
            answer = connection.getresponse()
            assert answer.status == 201, answer.read()
            return json.load(answer)

        def write(_: int) -> None:
            with closing(HTTPConnection(self.logger.node.port.address)) as connection:
                for _ in range(BATCH_THREADS // WRITERS):
                    thread = post(connection, "threads", title="Job")
                    post(connection, f"threads/{thread['id']}/entries", type="pi.output")

        # A node counts the threads in another node's entries only once it has read the index.
        self.dormant.entries()
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(write, range(WRITERS)))
