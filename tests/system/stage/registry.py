"""An npm registry on loopback, which serves the packages that the agents were installed from."""

import base64
import json
import shutil
from typing import Any
from urllib.parse import unquote

from stage.agents import INSTALLED, PACKAGES
from stage.loopback import Loopback, QuietHandler

# npm's cache keeps each tarball under its digest.
TARBALLS = PACKAGES.parent / ".npm/_cacache/content-v2/sha512"


class Registry(Loopback):
    def __init__(self) -> None:
        super().__init__(Handler)
        self.versions: dict[str, dict[str, Any]] = {}
        locked = json.loads((INSTALLED / "package-lock.json").read_text())["packages"]
        for folder, package in locked.items():
            if folder:
                # A package that is installed under an alias has its name in the lockfile.
                name = package.get("name", folder.rpartition("node_modules/")[2])
                self._publish(name, package)

    def _publish(self, name: str, package: dict[str, Any]) -> None:
        digest = base64.b64decode(package["integrity"].removeprefix("sha512-")).hex()
        dist = {"integrity": package["integrity"], "tarball": f"http://{self.host}/{digest}.tgz"}
        manifest = package | {"name": name, "dist": dist}
        # The lockfile leaves this out, and without it npm takes a build for each C library.
        if name.endswith("-musl"):
            manifest["libc"] = ["musl"]
        self.versions.setdefault(name, {})[package["version"]] = manifest


class Handler(QuietHandler):
    server: Registry

    def do_GET(self) -> None:
        name = unquote(self.path[1:])
        tarball = TARBALLS / name[:2] / name[2:4] / name[4:].removesuffix(".tgz")
        if versions := self.server.versions.get(name):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"name": name, "versions": versions}).encode())
        elif name.endswith(".tgz") and tarball.is_file():
            self.send_response(200)
            self.end_headers()
            with tarball.open("rb") as source:
                shutil.copyfileobj(source, self.wfile)
        else:
            self.send_error(404)
