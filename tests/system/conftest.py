"""Each test has a workspace of its own, on a server that it shares unless it says otherwise."""

import os
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import pytest

from stage.binary import PATIENCE
from stage.member import Member
from stage.model import ScriptedModel
from stage.needs import lacking, need_programs
from stage.receiver import Receiver
from stage.site import POSTGRES, Node, Site
from stage.thread import Thread
from stage.workspace import Workspace

# Debian keeps nginx off the PATH of everyone but root.
os.environ["PATH"] += f"{os.pathsep}/usr/sbin"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "own_server(*flags): a server to kill, or one with flags")
    config.addinivalue_line("markers", "both_formats: once with each model wire format")
    config.addinivalue_line("markers", "postgres: needs BYLINE_TEST_DATABASE")
    config.addinivalue_line("markers", "both_databases: CI runs it on PostgreSQL too")
    config.addinivalue_line("markers", "needs(*programs): needs these programs installed")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Starts with the modules that ask for the most time, so that none is left to end alone."""
    longest: Counter[Path] = Counter()
    for item in items:
        if marker := item.get_closest_marker("timeout"):
            longest[item.path] = max(longest[item.path], marker.args[0])
    items.sort(key=lambda item: -longest[item.path])


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("postgres") and not POSTGRES:
        lacking("BYLINE_TEST_DATABASE, which .ci/with-postgres sets")
    for marker in item.iter_markers("needs"):
        need_programs(*marker.args)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.definition.get_closest_marker("both_formats"):
        metafunc.parametrize("api", ["openai", "anthropic"])


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Node]:
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        yield site.node()


@pytest.fixture
def node(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Node]:
    if marker := request.node.get_closest_marker("own_server"):
        with closing(Site(tmp_path)) as site:
            yield site.node(*marker.args)
    else:
        yield request.getfixturevalue("shared_node")


@pytest.fixture
def workspace(node: Node) -> Workspace:
    return Workspace(node)


@pytest.fixture
def ada(workspace: Workspace) -> Member:
    """The owner."""
    return workspace.ada


@pytest.fixture
def grace(workspace: Workspace) -> Member:
    """A member."""
    return workspace.person("grace")


@pytest.fixture
def thread(ada: Member) -> Thread:
    return Thread.create(ada)


@pytest.fixture
def api() -> str:
    return "openai"


@pytest.fixture
def model(api: str) -> Iterator[ScriptedModel]:
    with closing(ScriptedModel(api)) as model:
        yield model


@pytest.fixture
def scribe(workspace: Workspace, model: ScriptedModel) -> str:
    """The id of a hosted bot. Its model is `model`, which the workspace calls `scripted`."""
    workspace.add_model(model)
    return workspace.hosted_bot("scribe")


@pytest.fixture
def receiver() -> Iterator[Receiver]:
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def launch(tmp_path: Path) -> Iterator[Callable[..., subprocess.Popen[str]]]:
    """Starts a program as a member. It is killed, with its group, when the test ends."""
    processes = []

    def start(member: Member, *command: str | Path) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command,
            cwd=tmp_path,
            env=member.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait(PATIENCE)
        process.stdout.close()
