"""These tests stop, copy and move whole sites, so each has its own."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest

from operating import sample
from stage.member import Member
from stage.model import ScriptedModel
from stage.receiver import Receiver
from stage.site import POSTGRES, Node, Site
from stage.workspace import Workspace


@pytest.fixture
def new_site(tmp_path: Path) -> Iterator[Callable[..., Site]]:
    with ExitStack() as sites:
        folders = (tmp_path / f"site-{number}" for number in count())
        yield lambda database=POSTGRES: sites.enter_context(closing(Site(next(folders), database)))


@pytest.fixture
def site(new_site: Callable[..., Site]) -> Site:
    return new_site()


@pytest.fixture
def node(site: Site) -> Node:
    return site.node(*sample.PUBLIC_URL)


@pytest.fixture
def furnished(workspace: Workspace, model: ScriptedModel, receiver: Receiver) -> Member:
    """The owner of a workspace with one of everything."""
    sample.furnish(workspace, model, receiver)
    return workspace.ada
