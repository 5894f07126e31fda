"""What a long history costs a large document, and how long a hopeless diff takes."""

import json

import report
import servers
from prose import Prose
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from workspace import Workspace

KIB = 1024
MIB = 1024 * KIB

# Byline stores a whole text, and then up to 250 deltas (LONGEST_RUN in documents/revisions.rs).
# A version that is a multiple of this is the last of its run, and so the slowest to read.
CYCLE = 251


class Document:
    """A document on the server, and the text that it should have."""

    def __init__(self, workspace: Workspace, text: str) -> None:
        made = workspace.post("artifacts", {"kind": "doc", "name": "Handbook", "content": text})
        self.workspace, self.text = workspace, text
        self.path, self.version = f"artifacts/{made['id']}", int(made["version"])

    def revise_until(self, version: int, prose: Prose) -> None:
        while self.version < version:
            old, new = prose.edit(self.text)
            self._edit({"edits": [{"old": old, "new": new}]})
            self.text = self.text.replace(old, new)

    def overwrite(self, text: str) -> None:
        self._edit({"content": text})
        self.text = text

    def check(self) -> None:
        if json.loads(self.workspace.get(self.path).body)["content"] != self.text:
            raise BenchError(f"version {self.version:,} is not the text that its edits make")

    def time_get(self, suffix: str = "") -> float:
        return self.workspace.get(self.path + suffix).milliseconds

    def _edit(self, edit: dict[str, object]) -> None:
        body = {"baseVersion": self.version, **edit}
        self.version = self.workspace.post(f"{self.path}/edits", body)["version"]


def run(settings: Settings) -> None:
    size, revisions = settings.size(MIB, quick=16 * KIB), settings.size(1000, quick=20)
    print(f"  a document of {size // KIB:,} KiB, with {revisions:,} small revisions")
    prose = Prose(seed=1)
    with servers.installation(settings) as installed, installed.serve() as workspace:
        document = Document(workspace, prose.document(size))
        document.revise_until(1 + revisions, prose)
        workspace.catch_up()
        # The server is still running, so its write-ahead log counts too.
        stored = sum(file.stat().st_size for file in installed.data.rglob("*") if file.is_file())
        print(f"  data folder {stored / MIB:.1f} MiB; {AtMost(20).judge(stored / MIB, ' MiB')}")
        _compare_reads(document, settings)

        document.revise_until(document.version + -document.version % CYCLE, prose)
        _compare_reads(document, settings)
        _diff_unrelated(workspace, 4 * size, settings)


def _compare_reads(document: Document, settings: Settings) -> None:
    """The other side is an equal text that has no history."""
    fresh, times = Document(document.workspace, document.text), settings.size(40, quick=3)
    document.workspace.catch_up()
    document.check()
    fresh.check()
    revised, first = in_turns(
        settings,
        lambda: median_of(times, document.time_get),
        lambda: median_of(times, fresh.time_get),
    )
    report.compare(
        Series(f"reading version {document.version:,}", "ms", revised),
        Series("reading version 1", "ms", first),
        AtMost(2),
    )


def _diff_unrelated(workspace: Workspace, size: int, settings: Settings) -> None:
    document = Document(workspace, Prose(seed=2).document(size))
    document.overwrite(Prose(seed=3).document(size))
    workspace.catch_up()
    times = [document.time_get("/diff?from=1&to=2") for _ in range(settings.rounds)]
    report.show(Series(f"diff of unrelated {size // KIB:,} KiB texts", "ms", times))
