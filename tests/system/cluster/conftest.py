"""Two nodes, on a PostgreSQL server that these tests may restart. Members use the first."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from stage.postgres import Postgres
from stage.site import Node, Site


@pytest.fixture(scope="package")
def postgres() -> Iterator[Postgres]:
    with closing(Postgres()) as postgres:
        yield postgres


@pytest.fixture
def node(request: pytest.FixtureRequest, postgres: Postgres, tmp_path: Path) -> Iterator[Node]:
    marker = request.node.get_closest_marker("own_server")
    with closing(Site(tmp_path, postgres.url)) as site:
        yield site.node(*marker.args if marker else ())


@pytest.fixture
def other(node: Node) -> Node:
    return node.site.node(*node.flags)
