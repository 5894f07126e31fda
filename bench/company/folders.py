"""Builds a company's data folder once, and serves copies of it."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import binaries
import servers
from client import Client
from company import builder
from company.landmarks import Landmarks
from company.size import Size
from people import Person
from servers import Installation
from settings import Settings
from workspace import Workspace


@dataclass(frozen=True)
class Company:
    """A copy that is being served."""

    installed: Installation
    workspace: Workspace
    landmarks: Landmarks

    def client(self, person: Person) -> Client:
        return person.at(self.workspace)


@dataclass(frozen=True)
class Original:
    data: Path
    landmarks: Landmarks

    @contextmanager
    def serve_a_copy(self, settings: Settings) -> Iterator[Company]:
        with servers.data_folder() as data:
            shutil.copytree(self.data, data, copy_function=_copy_to_disk, dirs_exist_ok=True)
            binary = binaries.byline(settings.byline)
            installed = Installation(binary, data, key=self.landmarks.owner_key)
            with installed.serve() as workspace:
                workspace.catch_up()
                yield Company(installed, workspace, self.landmarks)


@contextmanager
def original(size: Size, settings: Settings) -> Iterator[Original]:
    """Builds it, unless an earlier run has left it in the folder that `--keep` names."""
    print(f"  {size}", flush=True)
    with servers.data_folder() as temporary:
        folder = (settings.keep or temporary).resolve() / f"{size.members}-members"
        data, record = folder / "data", folder / "landmarks.json"
        if not record.exists():
            record.write_text(_build(data, size, settings).to_json())
        yield Original(data, Landmarks.from_json(record.read_text()))


def _build(data: Path, size: Size, settings: Settings) -> Landmarks:
    start = time.monotonic()
    # What is there is from a build that did not finish.
    shutil.rmtree(data, ignore_errors=True)
    data.mkdir(parents=True)
    installed = Installation(binaries.byline(settings.byline), data)
    with installed.serve() as workspace:
        landmarks = builder.build(workspace, installed.key, size, settings)
    print(f"  built in {time.monotonic() - start:.0f} s", flush=True)
    return landmarks


def _copy_to_disk(source: str, destination: str) -> None:
    """Left for the kernel to write, the copy would slow the server's first syncs."""
    with Path(shutil.copy2(source, destination)).open("rb") as copy:
        os.fsync(copy.fileno())
