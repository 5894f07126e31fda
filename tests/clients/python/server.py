"""A real `byline serve`, with a data folder and a loopback port of its own."""

import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("BYLINE_BIN", ROOT / "target/debug/byline")).resolve()

LISTENING = "Byline is listening on "

# The developer's own settings could point a test at a real server or database.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("BYLINE_")}


@dataclass(frozen=True)
class Member:
    id: str
    key: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}


class Server:
    """Serves workspace `main`, whose owner is `ada`."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._address = "127.0.0.1:0"
        init = [BINARY, "admin", "init", "--data", data, "--owner", "ada", "--json"]
        owner = json.loads(subprocess.check_output(init, cwd=data, env=ENVIRONMENT))
        self.ada = Member(owner["id"], owner["key"])

    @property
    def url(self) -> str:
        return f"http://{self._address}"

    @property
    def workspace_url(self) -> str:
        return f"{self.url}/api/v1/workspaces/main"

    def start(self) -> None:
        """Starts on a free port the first time, and on the same one after that."""
        self._process = subprocess.Popen(
            [BINARY, "serve", "--data", self._data, "--listen", self._address, "--rate-limit", "0"],
            cwd=self._data,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            text=True,
        )
        for line in self._process.stdout:
            if line.startswith(LISTENING):
                self._address = line.strip().removeprefix(f"{LISTENING}http://")
                return
        raise RuntimeError("byline serve ended before it listened")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self._process.send_signal(how)
        self._process.communicate()

    def restart(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.stop(how)
        self.start()

    def call(self, caller: Member, path: str, body: Any = None) -> Any:
        """Calls a route under the workspace: a POST if there is a body, and otherwise a GET."""
        method = "GET" if body is None else "POST"
        url = f"{self.workspace_url}/{path}"
        response = httpx.request(method, url, headers=caller.headers, json=body, timeout=30)
        assert response.is_success, response.text
        return response.json()

    def add_bot(self, name: str) -> Member:
        """Makes an outside bot, for tests that need a second author."""
        bot = self.call(self.ada, "bots", {"name": name})
        key = self.call(self.ada, f"bots/{bot['id']}/keys", {"name": "tests"})
        return Member(bot["id"], key["key"])
