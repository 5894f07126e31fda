import pytest

from stage.thread import Thread


@pytest.fixture
def board(ada, grace):
    """A private thread of Ada and Grace."""
    return Thread.private(ada, grace)


@pytest.fixture
def mallory(workspace):
    """An admin, who is in nothing private."""
    return workspace.person("mallory", "admin")
