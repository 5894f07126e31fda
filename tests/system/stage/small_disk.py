"""A small disk in memory, which only one site's commands have mounted."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

from stage.binary import PATIENCE
from stage.needs import lacking, need_programs
from stage.site import Site

MIB = 2**20
# The mount goes when `cat` ends, which it does even if this process is killed.
HOLD = 'mount -t tmpfs -o "size=$1,mode=700" small "$0" && echo mounted && exec cat'


class SmallDisk:
    """Puts a site's data folder on it, in a private mount namespace."""

    def __init__(self, site: Site, mib: int) -> None:
        need_programs("unshare", "nsenter", "mount")
        self._size = mib * MIB
        is_root = os.geteuid() == 0
        site.data.mkdir()
        unshare = ["unshare", "--mount", *([] if is_root else ["--map-root-user"])]
        self._holder = subprocess.Popen(
            [*unshare, "sh", "-c", HOLD, site.data, str(self._size)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._holder.stdout.readline():
            self.close()
            lacking("a private mount namespace")
        site.prefix = ["nsenter", f"--target={self._holder.pid}", "--mount"]
        site.prefix += [] if is_root else ["--user", "--preserve-credentials"]
        # The test sees the disk as the holder does.
        site.data = self._folder = Path(f"/proc/{self._holder.pid}/root{site.data}")
        assert shutil.disk_usage(self._folder).total == self._size

    @property
    def free_mib(self) -> float:
        return shutil.disk_usage(self._folder).free / MIB

    def fill(self, path: Path, spare_mib: int = 0) -> Path:
        """Writes this file until the disk has only so much room left."""
        assert shutil.disk_usage(path.parent).total == self._size, f"{path} is on another disk"
        with path.open("wb", buffering=0) as file:
            try:
                for _ in range(self._size // MIB + 1):
                    file.write(bytes(MIB))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            file.truncate(file.tell() - spare_mib * MIB)
        return path

    def close(self) -> None:
        self._holder.communicate(timeout=PATIENCE)
