"""Keeps a data folder and the OpenAPI document of the binary under test, for later builds to open.

From tests/system, with bubblewrap, git and openssl installed:

    .venv/bin/python -m upgrades.keep_release
"""

import json
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from operating import sample
from operating.survey import survey
from stage.binary import BINARY, ROOT
from stage.forge import Forge
from stage.member import HTTP, cookie_of
from stage.model import ScriptedModel
from stage.oauth import OAuthProvider
from stage.provider import Provider
from stage.receiver import Receiver
from stage.site import Site
from stage.tracker import Tracker
from stage.wait import eventually
from stage.workspace import PASSWORD, Workspace
from upgrades import fitness
from upgrades.everything import (
    bots,
    connectors,
    conversation,
    documents,
    operating,
    people,
    rules,
    sandboxes,
)
from upgrades.everything.scene import Scene
from upgrades.release import DATA_FILES, RELEASES, Release


def begin(site: Site, stack: ExitStack) -> Scene:
    """Starts the servers, and furnishes a workspace with the sample that other tests use too."""

    def started(server: Any) -> Any:
        return stack.enter_context(closing(server))

    model, receiver = started(ScriptedModel()), started(Receiver())
    provider = started(Provider(site.folder))
    workspace = Workspace(site.node(*sample.PUBLIC_URL, *provider.flags), "main")
    ada = workspace.ada
    operating.lose_the_key(workspace)
    operating.add_silent_run(workspace)
    grace = sample.furnish(workspace, model, receiver)
    provider.visit(ada, "sso/link", cookie_of(ada.sign_in("grace", PASSWORD)))
    site.found("design", "ada")
    return Scene(
        workspace,
        grace,
        workspace.person("linus"),
        model,
        forge=started(Forge(site.folder, "github")),
        receiver=receiver,
        pager=started(Receiver()),
        push=started(Receiver()),
        desk=started(Tracker()),
        wiki=started(Tracker(started(OAuthProvider()))),
    )


def add_everything(scene: Scene) -> None:
    for part in [people, conversation, documents, bots, connectors, rules, sandboxes]:
        part.add(scene)
    operating.add_work_set_aside(scene)
    operating.restore_and_rotate(scene)
    connectors.add_waiting_call(scene)
    rules.add_half_approved_run(scene)
    scene.workspace.catch_up()
    eventually(lambda: scene.site.count("forwards") + scene.site.count("deletions") == 0)
    people.add_refused_forward(scene)
    operating.put_off_deadlines(scene)


def keep(release: Release, scratch: Path) -> None:
    with ExitStack() as stack:
        site = stack.enter_context(closing(Site(scratch, database=None)))
        scene = begin(site, stack)
        add_everything(scene)

        ada = scene.ada
        found = scene.particulars()
        found |= {"id": ada.id, "key": ada.token, "answers": survey(ada), "heads": site.heads()}
        openapi = HTTP.get(f"{ada.node.url}/api/v1/openapi.json").content
        ada.node.stop()

    answers = found["answers"].items()
    if cut := [path for path, answer in answers if isinstance(answer, dict) and answer.get("next")]:
        raise SystemExit(f"The survey has only the first page of {', '.join(cut)}.")
    if faults := fitness.faults(site.data / "byline.db"):
        raise SystemExit("\n".join([*faults, "Mend that in upgrades/everything."]))
    files = {name: (site.data / name).read_bytes() for name in DATA_FILES}
    files |= {"openapi.json": openapi, "survey.json": json.dumps(found).encode()}
    for folder in [scratch, ROOT, BINARY]:
        if any(str(folder).encode() in content for content in files.values()):
            raise SystemExit(f"The sample names {folder}, which is on this machine.")
    release.folder.mkdir(parents=True)
    for name, content in files.items():
        release.write(name, content)


def main() -> None:
    version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    release = Release(RELEASES / version)
    if release.folder.exists():
        raise SystemExit(f"{version} is kept already, and what is kept of a release never changes.")
    with tempfile.TemporaryDirectory() as scratch:
        keep(release, Path(scratch))


if __name__ == "__main__":
    main()
