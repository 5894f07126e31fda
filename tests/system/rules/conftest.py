import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from rules.installed import SECRET, WEBHOOK, Rule, Table, definition, notice
from stage.member import Member
from stage.receiver import Receiver
from stage.site import Node
from stage.thread import Thread


@pytest.fixture
def install(ada: Member) -> Callable[..., Rule]:
    """Installs a stored rule as the owner. It takes what `definition` takes."""
    return lambda *parts, **more: Rule.install(ada, **definition(*parts, **more))


@pytest.fixture
def configure(node: Node, tmp_path: Path) -> Callable[..., None]:
    """Restarts a test's own server with exactly these rules in its folder."""
    folder = tmp_path / "rules"
    folder.mkdir()

    def restart(*rules: Table) -> None:
        for old in folder.iterdir():
            old.unlink()
        for rule in rules:
            (folder / f"{rule['name']}.json").write_text(json.dumps(rule))
        node.flags = ("--rules", str(folder))
        node.restart()

    return restart


@pytest.fixture
def catch_up(ada: Member, install: Callable[..., Rule]) -> Callable[[], None]:
    """Waits until the rules have heard all that is stored, so that an absence is final.

    They read the log in order, so it is enough that one fires on a new entry.
    """
    marker = install({"on": "pi.marker"}, notice(if_="false"), name="log-marker")
    thread = Thread.create(ada, "Log markers")

    def wait() -> None:
        earlier = len(marker.runs())
        ada.post(f"{thread.path}/entries", type="pi.marker")
        marker.firing(earlier + 1)

    return wait


@pytest.fixture
def pager(ada: Member, receiver: Receiver) -> Receiver:
    """What is behind the destination of that name."""
    ada.post("destinations", name="pager", url=f"{receiver.url}/hook", secret=SECRET)
    return receiver


@pytest.fixture
def hook(thread: Thread, install: Callable[..., Rule]) -> Rule:
    """Posts each body that it is delivered in `thread`."""
    echo = notice("{{ webhook.body | tojson }}", thread="Launch")
    return install(WEBHOOK, echo, threads=["Launch"])


@pytest.fixture
def example(ada: Member) -> Callable[..., Rule]:
    """Checks and installs a shipped example, with one text replaced by another if given."""

    def install(name: str, *replacement: str) -> Rule:
        source = ada.printed("rule", "example", name)
        ada.printed("rule", "check", "-", stdin=source)
        return Rule.install(ada, source=source.replace(*replacement) if replacement else source)

    return install


@pytest.fixture
def saved(tmp_path: Path) -> Callable[..., str]:
    """Writes text, or anything else as JSON, to a file, and gives its path."""

    def save(content: Any, name: str = "rule.toml") -> str:
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return str(path)

    return save
