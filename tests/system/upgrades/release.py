"""What is kept of each release, in a folder named for its version."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA_FILES = ["byline.db", "secret.key"]


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, self.folder.name.split(".")))

    def read(self, name: str) -> bytes:
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def write(self, name: str, content: bytes) -> None:
        (self.folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))

    @property
    def openapi(self) -> dict[str, Any]:
        return json.loads(self.read("openapi.json"))

    @property
    def survey(self) -> dict[str, Any]:
        """The owner's `id` and `key`, the chains' `heads`, and the API's `answers` by path.

        Since 0.2.0 it also has the scene's particulars: `people`, `hosts` and `credentials`.
        """
        return json.loads(self.read("survey.json"))

    def unpack_data(self, data: Path) -> None:
        data.mkdir()
        for name in DATA_FILES:
            (data / name).write_bytes(self.read(name))


RELEASES = Path(__file__).parent / "releases"


def releases() -> list[Release]:
    """Oldest first."""
    found = sorted(map(Release, RELEASES.iterdir()), key=lambda release: release.version)
    assert found
    return found
