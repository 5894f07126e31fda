"""One installation: a data folder, a database, and the servers that run on them."""

import copy
import json
import os
import secrets
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from stage.binary import BINARY, ENVIRONMENT, PATIENCE
from stage.port import Port

POSTGRES = os.environ.get("BYLINE_TEST_DATABASE")
LISTENING = "Byline is listening on http://"


class Site:
    """Uses SQLite, or a schema of its own on the PostgreSQL server that `database` names."""

    def __init__(
        self, folder: Path, database: str | None = POSTGRES, binary: Path = BINARY
    ) -> None:
        folder.mkdir(exist_ok=True)
        self.binary = binary
        self.folder = folder
        self.database = database
        self.data = folder / "data"
        self.nodes: list[Node] = []
        # What goes before each of its commands, such as `env NAME=value`.
        self.prefix: list[str] = []
        self.flags = ["--data", str(self.data)]
        self._schema = f"test_{secrets.token_hex(8)}"
        if self.database:
            self.url = f"{database}?options=-csearch_path%3D{self._schema}"
            self.flags += ["--database", self.url]
            self.psql(f"CREATE SCHEMA {self._schema}")

    def node(self, *flags: str) -> "Node":
        """Starts one more `byline serve` on this database."""
        node = Node(self, self.folder / f"node-{len(self.nodes)}.log", flags)
        self.nodes.append(node)
        node.start()
        return node

    def run(
        self, *arguments: str | Path, stdin: str = "", **variables: str
    ) -> subprocess.CompletedProcess[str]:
        """Runs one of the operator's commands on this site, whatever comes of it."""
        return subprocess.run(
            [*self.prefix, self.binary, *arguments, *self.flags],
            input=stdin,
            cwd=self.folder,
            env=ENVIRONMENT | variables,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def admin(self, *arguments: str | Path, stdin: str = "") -> str:
        done = self.run("admin", *arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def heads(self) -> list[str]:
        """Verifies every chain, and gives the head of each."""
        return [row["head"] for row in json.loads(self.admin("verify", "--json"))["items"]]

    def found(self, slug: str, owner: str) -> dict[str, str]:
        """Makes a workspace, and gives its owner's id and key."""
        return json.loads(self.admin("workspace", "create", slug, "--owner", owner, "--json"))

    def holds(self, text: str) -> bool:
        """Whether this text is anywhere in the database, the data folder or a server's log."""
        paths = [*self.data.rglob("*"), *(node.log for node in self.nodes)]
        if any(text.encode() in path.read_bytes() for path in paths if path.is_file()):
            return True
        if not self.database:
            return False
        tables = self.psql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        rows = self.psql(*(f"SELECT t::text FROM {table} t" for table in tables.split()))
        return text in rows or text.encode().hex() in rows

    def close(self) -> None:
        for node in self.nodes:
            node.kill()
            node.port.close()
        if self.database:
            self.psql(f"DROP SCHEMA {self._schema} CASCADE")

    def sql(self, statement: str) -> None:
        """Changes the database behind Byline's back."""
        if self.database:
            self.psql(statement)
            return
        with closing(sqlite3.connect(self.data / "byline.db", timeout=PATIENCE)) as db, db:
            db.executescript(statement)

    def count(self, rows: str) -> int:
        """Counts in the database. `rows` is what follows `FROM`."""
        query = f"SELECT count(*) FROM {rows}"
        if self.database:
            return int(self.psql(query))
        with closing(sqlite3.connect(self.data / "byline.db", timeout=PATIENCE)) as db:
            return int(db.execute(query).fetchone()[0])

    def beside(self, name: str) -> "Site":
        """Another data folder on the same PostgreSQL schema. Its nodes end with this site."""
        other = copy.copy(self)
        other.data = self.folder / name
        other.flags = ["--data", str(other.data), "--database", self.url]
        return other

    def psql(self, *statements: str) -> str:
        command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", self.url]
        command += [f"--command={statement}" for statement in statements]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Node:
    """One `byline serve`. It takes a free loopback port, and keeps it across restarts."""

    def __init__(self, site: Site, log: Path, flags: tuple[str, ...]) -> None:
        self.site = site
        self.log = log
        self.flags = flags
        self.port = Port()

    @property
    def url(self) -> str:
        return f"http://{self.port.address}"

    def start(self) -> None:
        flags = [*self.site.flags, "--listen", self.port.address, *self.flags]
        command = [*self.site.prefix, self.site.binary, "serve", *flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.site.folder,
                env=ENVIRONMENT | {"BYLINE_RATE_LIMIT": "0", "BYLINE_LOG": "trace"},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        for line in self.process.stdout:
            if line.startswith(LISTENING):
                return
        raise RuntimeError(f"byline serve ended before it listened:\n{self.log.read_text()}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        self.process.wait(PATIENCE)
        self.process.stdout.close()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def pause(self) -> None:
        """Waits until every thread has stopped. On a busy machine, some run on after the signal."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def restart(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.stop(how)
        self.start()
