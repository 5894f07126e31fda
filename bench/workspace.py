"""A running Byline's workspace, as its owner and its operator see it."""

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import wire
from settings import BenchError
from wire import Answer, Endpoint

BOT = "helper"
LAG = re.compile(r'^byline_worker_lag_entries\{worker="(\w+)"\} (\S+)$', re.MULTILINE)
LOOK_EVERY_SECONDS = 0.02
CATCH_UP_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Thread:
    id: str
    stream: Endpoint


class Workspace:
    def __init__(self, origin: Endpoint, pid: int) -> None:
        self.api = origin.at("/api/v1/workspaces/main/")
        self._metrics = origin.at("/metrics")
        self._pid = pid
        self._workers = {"director", "indexer"}

    def get(self, path: str) -> Answer:
        return wire.call("GET", self.api.at(path))

    def post(self, path: str, body: object) -> Any:
        return json.loads(wire.call("POST", self.api.at(path), json.dumps(body).encode()).body)

    def new_thread(self) -> Thread:
        return self.thread(self.post("threads", {"title": "Benchmark"})["id"])

    def thread(self, thread_id: str) -> Thread:
        return Thread(thread_id, self.api.at(f"threads/{thread_id}/stream"))

    def add_bot(self, model_url: str, **settings: object) -> None:
        model = {"name": "stand-in", "api": "openai", "baseUrl": model_url, "model": "stand-in"}
        self.post("models", model | settings)
        self.post("bots", {"name": BOT, "model": "stand-in"})

    def add_rules(self, count: int) -> None:
        """Each rule reads the text of every chat, and matches none."""
        for number in range(count):
            when = {"on": "chat", "if": f'entry.payload.text.contains("outage {number}")'}
            steps = [{"do": "notice", "text": "Logged: {{ entry.payload.text }}"}]
            self.post("rules", {"name": f"outage-{number}", "when": when, "steps": steps})
            self._workers.add("rules")

    def catch_up(self) -> float:
        """Waits until every worker has reached the log's head, and gives the seconds taken."""
        start = time.monotonic()
        while behind := self._behind():
            if time.monotonic() - start > CATCH_UP_PATIENCE_SECONDS:
                raise BenchError(f"the workers are still behind by {behind}")
            time.sleep(LOOK_EVERY_SECONDS)
        return time.monotonic() - start

    def resident_mib(self) -> float:
        return self._memory_mib("VmRSS")

    def peak_mib(self) -> float:
        return self._memory_mib("VmHWM")

    def _behind(self) -> dict[str, str]:
        lags = dict(LAG.findall(wire.call("GET", self._metrics).body.decode()))
        if missing := sorted(self._workers - lags.keys()):
            raise BenchError(f"/metrics has no byline_worker_lag_entries for {', '.join(missing)}")
        return {worker: lag for worker, lag in lags.items() if float(lag) > 0}

    def _memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self._pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024
