"""The two ways to run Byline, each with the faults that can strike it."""

import json
import random
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from faults.disk import Disk
from stage.postgres import Postgres
from stage.site import Node, Site
from stage.thread import Entry

# Long enough for a turn's lease, an idle transaction and a silent run all to be given up on.
PAST_THE_LEASE_SECONDS = 12
FLAGS = ("--stuck-after", "5")
LOG = "SELECT '[' || envelope || ',' || payload || ']' FROM entries WHERE workspace = \
(SELECT workspace FROM workspaces WHERE slug = 'faults') ORDER BY seq"


class Stage:
    """Each fault ends by bringing back what it took away, and waits for no recovery."""

    site: Site

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice

    @property
    def faults(self) -> list[Callable[[], None]]:
        return [self.kill_a_node, self.stop_a_node, self.pause_a_node, self.pause_past_the_lease]

    def kill_a_node(self) -> None:
        self._take_down([self.dice.choice(self.site.nodes)], signal.SIGKILL)

    def stop_a_node(self) -> None:
        self._take_down([self.dice.choice(self.site.nodes)], signal.SIGTERM)

    def pause_a_node(self) -> None:
        self._pause(self.dice.uniform(0.2, 4))

    def pause_past_the_lease(self) -> None:
        self._pause(PAST_THE_LEASE_SECONDS)

    def log(self) -> list[Entry]:
        """Read from the database itself, so that no check takes the server's word."""
        rows = map(json.loads, self._rows(LOG))
        return [envelope | {"payload": payload} for envelope, payload in rows]

    def _rows(self, query: str) -> list[str]:
        raise NotImplementedError

    def _linger(self) -> None:
        time.sleep(self.dice.uniform(0, 1.5))

    def _take_down(self, nodes: list[Node], how: signal.Signals) -> None:
        for node in nodes:
            node.stop(how)
        self._linger()
        for node in nodes:
            node.start()

    def _pause(self, seconds: float) -> None:
        node = self.dice.choice(self.site.nodes)
        node.pause()
        time.sleep(seconds)
        node.resume()


class ThreeNodesOnPostgres(Stage):
    def __init__(self, dice: random.Random, folder: Path, stack: ExitStack) -> None:
        super().__init__(dice)
        self._postgres = stack.enter_context(closing(Postgres()))
        self.site = stack.enter_context(closing(Site(folder, self._postgres.url)))
        for _ in range(3):
            self.site.node(*FLAGS)

    @property
    def faults(self) -> list[Callable[[], None]]:
        of_the_database = [self.restart_postgres, self.crash_postgres, self.cut_the_connections]
        return [*super().faults, self.kill_every_node, *of_the_database]

    def kill_every_node(self) -> None:
        self._take_down(self.site.nodes, signal.SIGKILL)

    def restart_postgres(self) -> None:
        self._restart("fast")

    def crash_postgres(self) -> None:
        self._restart("immediate")

    def cut_the_connections(self) -> None:
        self._postgres.cut_connections()

    def _restart(self, mode: str) -> None:
        self._postgres.stop(mode)
        self._linger()
        self._postgres.start()

    def _rows(self, query: str) -> list[str]:
        return self.site.psql(query).splitlines()


class OneNodeOnSqlite(Stage):
    def __init__(self, dice: random.Random, folder: Path, stack: ExitStack) -> None:
        super().__init__(dice)
        self._disk = stack.enter_context(closing(Disk(folder / "data")))
        self.site = stack.enter_context(closing(Site(folder, None)))
        self.site.node(*FLAGS)

    @property
    def faults(self) -> list[Callable[[], None]]:
        return [*super().faults, self.fill_the_disk, self.fill_the_disk_and_kill]

    def fill_the_disk(self) -> None:
        self._fill(then=lambda: None)

    def fill_the_disk_and_kill(self) -> None:
        (node,) = self.site.nodes
        self._fill(then=node.kill)
        node.start()

    def _fill(self, then: Callable[[], None]) -> None:
        # SQLite reuses its write-ahead log, so it needs no new room for as long as that has any.
        self._rows("PRAGMA wal_checkpoint(TRUNCATE)")
        with self._disk.full(spare_bytes=self.dice.randrange(200_000)):
            time.sleep(self.dice.uniform(1.5, 4))
            then()

    def _rows(self, query: str) -> list[str]:
        with closing(sqlite3.connect(self.site.data / "byline.db", timeout=5)) as database:
            return [row[0] for row in database.execute(query)]
