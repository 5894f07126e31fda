"""The presets install the real agents through the proxy, from a registry of the test's own."""

import json
from contextlib import closing

import pytest

from stage.agents import CLAUDE_CODE, CODEX, PI
from stage.binary import BINARY
from stage.registry import Registry
from stage.sandbox import Run, define
from stage.thread import Thread

pytestmark = pytest.mark.timeout(600)


def add_preset(admin, preset, *flags):
    """Gives its settings, less the public registry."""
    added = admin.cli(
        "environment", "add", "--preset", preset, "--model", "coder", "--json", *flags
    )
    assert added.returncode == 0, added.stderr
    settings = json.loads(added.stdout)
    names = ["name", "agent", "model", "setup", "mounts", "variables"]
    return {name: settings[name] for name in names} | {"allowedHosts": settings["allowedHosts"][1:]}


@pytest.mark.parametrize("agent", [PI, CLAUDE_CODE, CODEX], ids=lambda a: a.preset, indirect=True)
def test_a_preset_installs_its_agent_and_passes_its_test(ada, agent, coder, launch):
    coder.script(agent.shell("echo $((6 * 7))nd"), "ready")
    with closing(Registry()) as registry:
        flags = ["--mount", str(agent.links / "node"), "--allow-host", registry.host]
        flags += ["--variable", f"npm_config_registry=http://{registry.host}"]
        define(ada, **add_preset(ada, agent.preset, *flags))

        testing = launch(ada, BINARY, "environment", "test", agent.preset)
        printed = testing.stdout.read()

    assert testing.wait() == 0, printed
    assert "ready" in printed
    assert "The run is completed." in printed
    assert "answer with the word: ready" in coder.requests[-1].text
    assert "42nd" in coder.requests[-1].result_texts[0]


def test_a_preset_says_so_when_node_is_too_old(ada, coder, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/node").symlink_to("/bin/false")
    define(ada, **add_preset(ada, "pi", "--mount", str(tmp_path)))

    failure = Run.start(Thread.create(ada), "Say hello.", "pi").failure()

    assert failure["class"] == "setup"
    assert "needs Node 22.19 or later" in failure["message"]


def test_claude_code_is_refused_a_model_in_another_format(ada, coder):
    added = ada.cli("environment", "add", "--preset", "claude-code", "--model", "coder")

    assert added.returncode != 0
    assert "needs a model with the anthropic api" in added.stderr
    assert ada.list("environments") == []
