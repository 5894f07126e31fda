"""Keeps a data folder and the OpenAPI document of the binary under test, for later builds to open.

From tests/system, with bubblewrap, git and openssl installed:

    .venv/bin/python -m upgrades.keep_release
"""

import json
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from operating import sample
from operating.survey import survey
from stage.binary import BINARY
from stage.member import HTTP, Member, cookie_of
from stage.model import ScriptedModel
from stage.provider import Provider
from stage.receiver import Receiver
from stage.repository import Repository
from stage.sandbox import Run, define
from stage.site import Site
from stage.thread import Thread
from stage.workspace import PASSWORD, Workspace
from upgrades.release import DATA_FILES, RELEASES, Release

# Their rows are work under way, or are forgotten with time.
TRANSIENT = {"deletions", "forwards", "replays", "rule_drops", "rule_watches"}


def add_sandbox_run(ada: Member, repository: Repository) -> None:
    ada.post("secrets", name="GIT", value=f"deploy:{repository.password}", shared=True)
    define(ada, repository={"url": repository.url, "credential": "GIT"}, secrets=["OWN"])
    (own,) = [secret for secret in ada.list("secrets") if secret["name"] == "OWN"]
    ada.post(f"secrets/{own['id']}/approvals", environment="shell")
    Run.start(Thread.create(ada, "Typos"), "echo hello >greeting.txt; echo Mended.").report()


def add_long_talk(workspace: Workspace, model: ScriptedModel) -> None:
    """It outgrows a model's window, and ends in a loop that the depth limit stops."""
    workspace.add_model(model, "small", contextTokens=2000)
    for name in ["ping", "pong"]:
        workspace.hosted_bot(name, "small", tools=[])
    thread = Thread.create(workspace.ada, "Long")
    for _ in range(6):
        thread.say("More of the same. " * 60)
    model.otherwise = lambda request: "@pong" if "ping" in request.system.split(",")[0] else "@ping"
    thread.say("@ping")
    workspace.come_to_rest(thread)


def empty_tables(path: Path) -> set[str]:
    with closing(sqlite3.connect(path)) as database:
        listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'search%'"
        names = [name for (name,) in database.execute(listing)]
        return {name for name in names if not database.execute(f"SELECT 1 FROM {name}").fetchone()}


def keep(release: Release, scratch: Path) -> None:
    with ExitStack() as stack:
        site, model, receiver, provider, repository = (
            stack.enter_context(closing(part))
            for part in [
                Site(scratch, database=None),
                ScriptedModel(),
                Receiver(),
                Provider(scratch),
                Repository(scratch),
            ]
        )
        node = site.node(*sample.PUBLIC_URL, *provider.flags)
        workspace = Workspace(node, "main")
        ada = workspace.ada
        sample.furnish(workspace, model, receiver)
        provider.visit(ada, "sso/link", cookie_of(ada.sign_in("grace", PASSWORD)))
        add_sandbox_run(ada, repository)
        add_long_talk(workspace, model)
        site.found("design", "ada")

        found = {"id": ada.id, "key": ada.token, "answers": survey(ada), "heads": site.heads()}
        openapi = HTTP.get(f"{node.url}/api/v1/openapi.json").content
        node.stop()

    if lacking := empty_tables(site.data / "byline.db") - TRANSIENT:
        raise SystemExit(f"The sample has nothing in {', '.join(sorted(lacking))}. Add to it.")
    files = {name: (site.data / name).read_bytes() for name in DATA_FILES}
    if str(scratch).encode() in files["byline.db"]:
        raise SystemExit("The sample names a folder of this machine.")
    release.folder.mkdir(parents=True)
    for name, content in (files | {"openapi.json": openapi}).items():
        release.write(name, content)
    release.write("survey.json", json.dumps(found).encode())


def main() -> None:
    version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    release = Release(RELEASES / version)
    if release.folder.exists():
        raise SystemExit(f"{version} is kept already, and what is kept of a release never changes.")
    with tempfile.TemporaryDirectory() as scratch:
        keep(release, Path(scratch))


if __name__ == "__main__":
    main()
