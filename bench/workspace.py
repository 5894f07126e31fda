"""A running Byline's workspace, as its owner and its operator see it."""

import re
import time
from collections.abc import Callable
from pathlib import Path

import wire
from client import Client
from settings import BenchError
from wire import Endpoint

BOT = "helper"
LAG = re.compile(r'^byline_worker_lag_entries\{worker="(\w+)"\} (\S+)$', re.MULTILINE)
STORED = re.compile(r"^byline_entries_total (\d+)$", re.MULTILINE)
LOOK_EVERY_SECONDS = 0.02
CATCH_UP_PATIENCE_SECONDS = 300


class Workspace(Client):
    def __init__(self, origin: Endpoint, pid: int) -> None:
        super().__init__(origin.at("/api/v1/workspaces/main/"))
        self._metrics = origin.at("/metrics")
        self._pid = pid
        self._workers = {"director", "indexer"}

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
        return self._await_workers(lambda _: 0)

    def catch_up_to_now(self) -> float:
        """The same while someone keeps writing. The workers may lag by what is written from now."""
        before = _stored(self._read_metrics())
        return self._await_workers(lambda metrics: _stored(metrics) - before)

    def resident_mib(self) -> float:
        return self._memory_mib("VmRSS")

    def peak_mib(self) -> float:
        return self._memory_mib("VmHWM")

    def _await_workers(self, allowed_lag: Callable[[str], int]) -> float:
        start = time.monotonic()
        while True:
            metrics = self._read_metrics()
            lags = {worker: float(lag) for worker, lag in LAG.findall(metrics)}
            if missing := ", ".join(sorted(self._workers - lags.keys())):
                raise BenchError(f"/metrics has no byline_worker_lag_entries for {missing}")
            if max(lags.values()) <= allowed_lag(metrics):
                return time.monotonic() - start
            if time.monotonic() - start > CATCH_UP_PATIENCE_SECONDS:
                raise BenchError(f"the workers are still behind by {lags}")
            time.sleep(LOOK_EVERY_SECONDS)

    def _read_metrics(self) -> str:
        return wire.call("GET", self._metrics).body.decode()

    def _memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self._pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def _stored(metrics: str) -> int:
    return sum(map(int, STORED.findall(metrics)))
