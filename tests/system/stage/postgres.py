"""A PostgreSQL server of one's own, which may be restarted without harm to any other test."""

import os
import secrets
import subprocess
from pathlib import Path

from stage.binary import PATIENCE, ROOT
from stage.wait import eventually

# The cluster is removed when `cat` ends, which it does even if this process is killed.
HOLD = 'echo "$BYLINE_TEST_DATABASE"; exec cat'


class Postgres:
    def __init__(self) -> None:
        self._holder = subprocess.Popen(
            [ROOT / ".ci/with-postgres", "sh", "-c", HOLD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.url = self._holder.stdout.readline().strip()
        assert self.url, "PostgreSQL did not start"
        self._data = Path(self.psql("SHOW data_directory"))
        # The first word of this file is the server's program.
        program = (self._data / "postmaster.opts").read_text().split()[0]
        self._pg_ctl = Path(program).with_name("pg_ctl")

    def psql(self, statement: str) -> str:
        command = ["psql", "--no-psqlrc", "--tuples-only", "--no-align", self.url]
        return subprocess.check_output([*command, "--command", statement], text=True).strip()

    def install(self, name: str, content: str) -> None:
        """Writes a file in the server's folder, which only the server may read."""
        path, owner = self._data / name, self._data.stat()
        path.write_text(content)
        path.chmod(0o600)
        os.chown(path, owner.st_uid, owner.st_gid)

    def configure(self, **settings: str) -> None:
        """Replaces the settings of the last call, and waits until new connections get these."""
        mark = secrets.token_hex(8)
        lines = [f"{name} = '{value}'\n" for name, value in settings.items()]
        self.install("postgresql.auto.conf", "".join([*lines, f"tests.mark = '{mark}'\n"]))
        self.psql("SELECT pg_reload_conf()")
        eventually(lambda: self.psql("SELECT current_setting('tests.mark', true)") == mark)

    def stop(self, mode: str = "fast") -> None:
        """`immediate` is a crash: the next start replays the write-ahead log."""
        self._control("stop", "--mode", mode)

    def start(self) -> None:
        self._control("start", "--log", "server.log")

    def cut_connections(self, condition: str = "TRUE") -> int:
        """Ends the sessions whose row in `pg_stat_activity` fits, and counts them."""
        ended = self.psql(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity "
            f"WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() AND {condition}"
        )
        return int(ended)

    def close(self) -> None:
        self._holder.communicate(timeout=PATIENCE)

    def _control(self, *arguments: str) -> None:
        subprocess.run(
            [self._pg_ctl, *arguments, "--pgdata", self._data, "--wait", "--silent"],
            cwd=self._data.parent,
            user=self._data.stat().st_uid,
            stdin=subprocess.DEVNULL,
            check=True,
        )
