import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import Any

import pytest

from connectors.calls import set_policies
from stage.member import Member
from stage.oauth import OAuthProvider
from stage.tracker import Tracker


@pytest.fixture
def new_tracker() -> Iterator[Callable[..., Tracker]]:
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Tracker(**options)))


@pytest.fixture
def server(request: pytest.FixtureRequest, new_tracker: Callable[..., Tracker]) -> Tracker:
    """A tracker with a shared secret, which nobody has added. A test may give its options."""
    options: dict[str, Any] = getattr(request, "param", {})
    server = new_tracker(**options)
    server.secret = f"shared-{secrets.token_hex(12)}"
    return server


@pytest.fixture
def tracker(ada: Member, scribe: str, server: Tracker) -> Tracker:
    """`server` as a connector of `scribe`, on which searching is allowed and closing asks."""
    server.add_to(ada)
    set_policies(ada, search_issues="allow")
    ada.patch(f"bots/{scribe}", connectors=["tracker"])
    server.heard.clear()
    return server


@pytest.fixture
def oauth() -> Iterator[OAuthProvider]:
    with closing(OAuthProvider()) as provider:
        yield provider


@pytest.fixture
def personal(
    ada: Member, scribe: str, oauth: OAuthProvider, new_tracker: Callable[..., Tracker]
) -> Tracker:
    """Like `tracker`, but with each person's own account. Ada has connected hers."""
    server = new_tracker(provider=oauth)
    server.add_to(ada)
    assert server.connect(ada, "ada").endswith("connect=done"), ada.get("connectors/tracker")
    set_policies(ada, search_issues="allow")
    ada.patch(f"bots/{scribe}", connectors=["tracker"])
    server.heard.clear()
    server.unauthorized.clear()
    return server
