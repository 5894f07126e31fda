"""A small disk in memory, which can be filled."""

import errno
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIZE = 64 * 2**20
BLOCK = bytes(2**20)


class Disk:
    """Make it only in a private mount namespace."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "small", folder], check=True)

    @contextmanager
    def full(self, spare_bytes: int) -> Iterator[None]:
        usage = shutil.disk_usage(self._folder)
        assert usage.total == SIZE, f"{self._folder} is not the small disk"
        ballast = self._folder / "ballast"
        with ballast.open("wb", buffering=0) as file:
            try:
                for _ in range(SIZE // len(BLOCK) + 1):
                    file.write(BLOCK)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            file.truncate(max(0, file.tell() - spare_bytes))
        try:
            yield
        finally:
            ballast.unlink()

    def close(self) -> None:
        subprocess.run(["umount", "--lazy", self._folder], check=True)
