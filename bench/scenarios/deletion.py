"""Whether deleting a message takes longer than posting one, in a workspace with a long history."""

import json
from functools import partial

import prose
import report
import servers
import streams
import wire
from client import Thread
from prose import Prose
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import Settings
from workspace import Workspace


def run(settings: Settings) -> None:
    history, times = settings.size(100_000, quick=200), settings.size(500, quick=5)
    with servers.byline(settings) as workspace:
        thread = workspace.new_thread()
        streams.fill(thread.entries, history)
        workspace.catch_up()
        author = _Author(workspace, thread)
        posting, deleting = in_turns(
            settings,
            partial(median_of, times, author.post),
            partial(median_of, times, author.delete),
        )
        report.compare(
            Series(f"deleting, after {history:,} messages", "ms", deleting),
            Series("posting", "ms", posting),
            AtMost(1.5),
        )


class _Author:
    def __init__(self, workspace: Workspace, thread: Thread) -> None:
        self._workspace, self._path = workspace, f"threads/{thread.id}/entries"
        self._prose = Prose(0)
        self._posted: list[str] = []

    def post(self) -> float:
        answer = self._workspace.posting(self._path, prose.chat(self._prose.phrase(200))).call()
        self._posted.append(json.loads(answer.body)["items"][0]["id"])
        return answer.milliseconds

    def delete(self) -> float:
        if not self._posted:
            self.post()
        return wire.call(
            "DELETE", self._workspace.api.at(f"entries/{self._posted.pop()}")
        ).milliseconds
