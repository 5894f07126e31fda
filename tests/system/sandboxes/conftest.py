from contextlib import closing

import pytest

from stage.agents import CLAUDE_CODE, NODE, PACKAGES, PI, AgentsModel, GatewayModel
from stage.forge import Forge
from stage.needs import lacking, need_programs
from stage.sandbox import define
from stage.site import Site


@pytest.fixture(autouse=True)
def programs():
    need_programs("bwrap", "curl")


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        roots = filter(None, [NODE, PACKAGES, tmp_path_factory.getbasetemp()])
        yield site.node(*(f"--allow-mount={root}" for root in roots))


@pytest.fixture
def shell(ada):
    """An environment whose tasks are shell scripts."""
    define(ada)


@pytest.fixture
def repository(request, tmp_path):
    with closing(Forge(tmp_path, getattr(request, "param", "github"))) as repository:
        yield repository


@pytest.fixture
def origin(ada, repository):
    """The repository, as an environment names it."""
    ada.post("secrets", name="GIT_LOGIN", value=f"deploy:{repository.password}", shared=True)
    return {"url": repository.url, "credential": "GIT_LOGIN", "push": True}


@pytest.fixture(params=[PI, CLAUDE_CODE], ids=lambda agent: agent.preset)
def agent(request, tmp_path):
    if not (PACKAGES.exists() and NODE):
        lacking("the real agents and Node 22, from tests/system/run and .ci/install")
    return request.param.linked_from(tmp_path / "links")


@pytest.fixture
def coder(request, workspace, api):
    """The model behind the gateway, which the workspace calls `coder`."""
    if "agent" in request.fixturenames:
        model = AgentsModel(request.getfixturevalue("agent").api)
    else:
        model = GatewayModel(api)
    with closing(model):
        workspace.add_model(model, "coder")
        yield model
