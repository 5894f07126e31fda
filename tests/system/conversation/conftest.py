import pytest


@pytest.fixture
def inbox(workspace):
    """Each item's kind and text, newest first."""

    def read(member):
        workspace.catch_up()
        return [(item["kind"], item["text"]) for item in member.list("inbox")]

    return read


@pytest.fixture
def linus(workspace):
    return workspace.person("linus")
