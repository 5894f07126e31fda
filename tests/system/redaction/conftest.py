import re
import signal
from collections.abc import Callable

import pytest

from stage.member import Member
from stage.site import Node


@pytest.fixture
def secret(request: pytest.FixtureRequest) -> str:
    """One lower-case word, which is how the search index would hold it. Each test has its own."""
    return "sk" + re.sub("[^a-z]", "", request.node.name)[-24:] + "7"


@pytest.fixture
def check_erased(node: Node, ada: Member, secret: str) -> Callable[[], None]:
    """No byte of the secret is left, while the server runs or after it, and the chain verifies."""

    def check() -> None:
        assert ada.list("search", q=secret) == []
        assert not node.site.holds(secret), "it is still stored"
        node.stop(signal.SIGTERM)
        try:
            assert not node.site.holds(secret), "it is stored after a stop"
            node.site.admin("verify")
        finally:
            node.start()

    return check
