from collections.abc import Iterator
from contextlib import closing

import pytest

from stage.member import Member
from stage.providers import PROVIDERS, Provider
from stage.workspace import Workspace


@pytest.fixture(params=PROVIDERS)
def provider(request: pytest.FixtureRequest) -> str:
    """Each in turn, unless a test names its own."""
    return request.param


@pytest.fixture
def stand_in(ada: Member, provider: str) -> Iterator[Provider]:
    """The provider's server, which the workspace calls `remote`."""
    with closing(PROVIDERS[provider]()) as stand_in:
        ada.post("models", name="remote", **stand_in.settings)
        yield stand_in


@pytest.fixture
def bot(workspace: Workspace, stand_in: Provider) -> str:
    """The id of `scribe`, a bot with default settings whose model is `stand_in`."""
    return workspace.hosted_bot("scribe", "remote")
