"""Finds the programs that are run, building the servers that were not given."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from settings import ROOT, BenchError

PEER_VERSION = "0.1.5"


@cache
def byline(given: Path | None) -> Path:
    if given:
        return given.resolve(strict=True)
    # The folder is named, or CARGO_TARGET_DIR could leave a stale binary here to be measured.
    _cargo("build", "--release", "--locked", "--target-dir", "target")
    return ROOT / "target/release/byline"


@cache
def peer(given: Path | None) -> Path:
    if given:
        return given.resolve(strict=True)
    _cargo("install", "durable-streams", "--version", PEER_VERSION, "--root", "target/peer")
    return ROOT / "target/peer/bin/durable-streams-server"


def tool(name: str, *, package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise BenchError(f"{name} is not installed; on Debian, run 'apt-get install {package}'")
    return path


def _cargo(*arguments: str) -> None:
    subprocess.run(["cargo", *arguments], cwd=ROOT, check=True)
